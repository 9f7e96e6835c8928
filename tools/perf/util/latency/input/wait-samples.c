// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/evsel.h"
#include "util/memswap.h"
#include "util/sample.h"
#include "wait-samples.h"

enum wait_output evsel__wait_output(struct evsel *evsel)
{
	static const char * const names[OUTPUT_NR] = WAIT_OUTPUT_NAMES;

	for (int i = 0; evsel__is_bpf_output(evsel) && i < OUTPUT_NR; i++) {
		if (evsel__name_is(evsel, names[i]))
			return i;
	}
	return OUTPUT_NR;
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
