// SPDX-License-Identifier: GPL-2.0
/* perf clocks formats: the formats of logs that --events knows. */
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/latency/input/log/known.h"
#include "commands.h"

static void print_format(const struct log_known *known, bool with_sample)
{
	static const char * const ends[] = {
		[LOG_STAMPED_AUTO] = "", [LOG_STAMPED_END] = "end", [LOG_STAMPED_START] = "start",
		[LOG_STAMPED_EITHER] = "either",
	};
	const char *duration = known->field ?: "what a line states";

	if (known->wraps || known->refusal)
		duration = known->wraps ? "that of the line inside" : "cannot be placed";
	printf("%-14s %-24s %-7s %s\n", known->name, known->about, ends[known->stamped], duration);
	if (with_sample)
		printf("\n%s\n\n", known->sample);
}

int clocks__formats(int argc, const char **argv)
{
	static const char * const usage[] = { "perf clocks formats [<name>]", NULL };
	const struct option options[] = { OPT_END() };
	bool found = false;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > 1)
		usage_with_options(usage, options);

	log_known__for_each(known) {
		if (argc && strcasecmp(argv[0], known->name))
			continue;
		if (!found)
			printf("%-14s %-24s %-7s %s\n", "NAME", "FORMAT", "STAMP", "DURATION");
		found = true;
		print_format(known, argc);
	}
	if (!found)
		pr_err("There is no format '%s'. 'perf clocks formats' lists them.\n", argv[0]);
	return found ? 0 : -1;
}
