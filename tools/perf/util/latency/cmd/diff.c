// SPDX-License-Identifier: GPL-2.0
/* perf clocks diff: which spans got slower, and which functions account for it. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/symbol.h"
#include "commands.h"
#include "util/latency/analysis/diff.h"

/* A single log is that of all runs. More are dealt out, in order, as many to each. */
static int deal_logs(struct diff *diff, const struct event_logs *logs)
{
	size_t each = logs->nr == 1 ? 1 : logs->nr / diff->nr_runs;

	if (logs->nr == 1 && !strcmp(logs->log[0].path, "-")) {
		pr_err("--events -: standard input can be read only once. Give each recording a log.\n");
		return -1;
	}
	if (logs->nr > 1 && logs->nr % diff->nr_runs) {
		pr_err("%zu logs do not divide among %d recordings. Give one for all, or as many for each.\n",
		       logs->nr, diff->nr_runs);
		return -1;
	}

	for (int i = 0; each && i < diff->nr_runs; i++) {
		struct event_logs *own = &diff->runs[i].logs;

		own->log = memdup(logs->log + i * each % logs->nr, each * sizeof(*own->log));
		if (!own->log)
			return -1;
		own->nr = each;
		own->log->is_shared = logs->nr == 1;
		own->log->is_reread = logs->nr == 1 && i;
	}
	return 0;
}

static int compare(struct diff *diff, const char **paths, const struct event_logs *logs)
{
	if (!event_logs__check(logs) || deal_logs(diff, logs) || span_names__init(&diff->names))
		return -1;

	for (int i = 0; i < diff->nr_runs; i++) {
		diff->runs[i].path = paths[i];
		diff->runs[i].needs_threads = true;
		if (span_run__read(&diff->runs[i], &diff->names))
			return -1;
	}
	return diff__measure(diff) ?: diff__judge(diff);
}

static int parse_threshold(const struct option *opt, const char *arg, int unset)
{
	double *threshold = opt->value;
	char *end;

	*threshold = 0;
	if (unset)
		return 0;

	*threshold = strtod(arg, &end) / 100;
	if (end != arg && (!*end || !strcmp(end, "%")) && *threshold >= 0 && *threshold <= 100)
		return 0;
	pr_err("--threshold %s: give a percentage from 0 to 10000.\n", arg);
	return -1;
}

static void diff__exit(struct diff *diff)
{
	for (size_t i = 0; diff->changes && i < diff->names.seen.nr; i++)
		change__free_causes(&diff->changes[i]);
	free(diff->changes);
	for (int i = 0; i < diff->nr_runs; i++)
		span_run__exit(&diff->runs[i]);
	free(diff->runs);
	span_names__exit(&diff->names);
}

int clocks__diff(int argc, const char **argv)
{
	struct diff diff = { .threshold = 0.05 };
	struct event_logs logs = { };
	bool json = false, all = false;
	const struct option options[] = {
		OPT_EVENTS(&logs, "a log or a trace: one for all recordings, or as many for each"),
		OPT_SPAN_NAME(&diff.names),
		OPT_CALLBACK(0, "threshold", &diff.threshold, "percent",
			     "the least slowdown to report (default: 5)", parse_threshold),
		OPT_BOOLEAN('a', "all", &all, "list every name, with its change and its noise"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "inline", &symbol_conf.inline_name, "name inlined functions"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "look for files with symbols relative to this directory",
			     symbol__config_symfs),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks diff [<options>] <A> <B> [<A> <B>]...", NULL,
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (!argc || argc % SIDE_NR || argc > SIDE_NR * DIFF_MAX_PAIRS)
		usage_with_options_msg(usage, options,
				       "Name two recordings, or up to %d such pairs.",
				       DIFF_MAX_PAIRS);

	diff.runs = calloc(argc, sizeof(*diff.runs));
	if (!diff.runs)
		return -1;
	diff.nr_runs = argc;

	err = compare(&diff, argv, &logs);
	if (!err && json)
		diff__print_json(&diff);
	else if (!err)
		diff__print_text(&diff, all);
	diff__exit(&diff);
	event_logs__exit(&logs);
	return err;
}
