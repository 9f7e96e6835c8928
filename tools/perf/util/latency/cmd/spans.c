// SPDX-License-Identifier: GPL-2.0
/* perf clocks spans: count, median, p99 and maximum by name. */
#include <stdlib.h>

#include "util/latency/output/spans.h"
#include "measure.h"

static int report(const struct measured *measured, const struct names *names, bool json)
{
	struct span_summary *summaries = measured__summarise(measured, names);
	int err = !summaries;

	if (!err && json)
		err = span_summaries__print_json(summaries, names__nr(names));
	else if (!err)
		span_summaries__print_text(summaries, names__nr(names));
	free(summaries);
	return err ? latency__out_of_memory() : 0;
}

int clocks__spans(int argc, const char **argv)
{
	const char *path = "perf.data";
	struct span_pattern pattern = { };
	struct latency_input input = { };
	struct measured measured = { };
	bool json = false;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "input file name"),
		OPT_EVENTS(&input.logs, "a log or a trace with spans; - is standard input"),
		OPT_SPAN_NAME(&pattern),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_CLOCK_REF(&input.view),
		OPT_FORCE_AND_VERBOSE(),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks spans [--events <log>] [<options>]", NULL,
	};
	struct names *names;
	int err;

	options__parse_all(argc, argv, options, usage);
	names = names__new();
	if (!names)
		return latency__out_of_memory();

	err = latency_input__open(&input, path) ?:
	      latency_input__measure(&input, &pattern, names, &measured) ?:
	      report(&measured, names, json);
	free(measured.at);
	regfree(&pattern.regex);
	names__delete(names);
	latency_input__close(&input);
	return err;
}
