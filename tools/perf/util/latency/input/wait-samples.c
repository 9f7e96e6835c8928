// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/memswap.h"
#include "util/sample.h"
#include "wait-samples.h"

/* A file that is cut short may have lost its names. Our events follow the one of CPU time. */
static bool is_nameless_ours(struct evsel *evsel)
{
	struct evsel *other;
	int nr = 0;

	evlist__for_each_entry(evsel->evlist, other) {
		nr += evsel__is_bpf_output(other) && evsel__name_is(other, "unknown-software") &&
		      other->core.idx && other->core.idx <= OUTPUT_NR;
	}
	return nr == OUTPUT_NR && evsel->core.idx && evsel->core.idx <= OUTPUT_NR;
}

enum wait_output evsel__wait_output(struct evsel *evsel)
{
	static const char * const names[OUTPUT_NR] = WAIT_OUTPUT_NAMES;

	for (int i = 0; evsel__is_bpf_output(evsel) && i < OUTPUT_NR; i++) {
		if (evsel__name_is(evsel, names[i]))
			return i;
	}
	return is_nameless_ours(evsel) ? evsel->core.idx - 1 : OUTPUT_NR;
}

bool wait_sample__read(const struct perf_sample *sample, const struct evsel *evsel, void *record,
		       size_t size)
{
	if (!sample->raw_data || sample->raw_size < size)
		return false;

	memcpy(record, sample->raw_data, size);
	if (evsel->needs_swap)
		mem_bswap_64(record, size);
	return true;
}
