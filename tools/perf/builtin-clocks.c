// SPDX-License-Identifier: GPL-2.0
/*
 * perf clocks: work with the clocks of a recording.
 */
#include <string.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/clocks/cmd/command.h"
#include "util/debug.h"
#ifdef HAVE_LATENCY_SUPPORT
#include "util/latency/cmd/commands.h"
#endif

static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
} commands[] = {
	{ "info",	clocks__info },
	{ "convert",	clocks__convert },
	{ "merge",	clocks__merge },
#ifdef HAVE_LATENCY_SUPPORT
	{ "record",	clocks__record },
	{ "watch",	clocks__watch },
	{ "slowest",	clocks__slowest },
	{ "mark",	clocks__mark },
	{ "timeline",	clocks__timeline },
	{ "profile",	clocks__profile },
	{ "spans",	clocks__spans },
	{ "diff",	clocks__diff },
	{ "formats",	clocks__formats },
#endif
};

int cmd_clocks(int argc, const char **argv)
{
	const char *names[ARRAY_SIZE(commands) + 1] = { };
	const char *usage[] = { NULL, NULL };
	const struct option options[] = { OPT_END() };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		names[i] = commands[i].name;

	argc = parse_options_subcommand(argc, argv, options, names, usage,
					PARSE_OPT_STOP_AT_NON_OPTION);

	for (size_t i = 0; argc && i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	}

	if (argc)
		pr_err("perf clocks: unknown subcommand '%s'.\n", argv[0]);
	usage_with_options(usage, options);
}
