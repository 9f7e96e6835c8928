// SPDX-License-Identifier: GPL-2.0
/* perf clocks diff: which spans got slower, and which functions account for it. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "util/latency/output/spans.h"
#include "measure.h"

#define STACK_DEPTH	10

/* A single log is that of all runs. More are dealt out, in order, as many to each. */
static int deal_logs(struct latency_input *inputs, int nr_runs, const struct event_logs *logs)
{
	size_t each = logs->nr == 1 ? 1 : logs->nr / nr_runs;

	if (logs->nr == 1 && !strcmp(logs->log[0].path, "-")) {
		pr_err("--events -: standard input can be read only once. Give each recording a log.\n");
		return -1;
	}
	if (logs->nr > 1 && logs->nr % nr_runs) {
		pr_err("%zu logs do not divide among %d recordings. Give one for all, or as many for each.\n",
		       logs->nr, nr_runs);
		return -1;
	}

	for (int i = 0; each && i < nr_runs; i++) {
		struct event_logs *own = &inputs[i].logs;

		own->log = memdup(logs->log + i * each % logs->nr, each * sizeof(*own->log));
		if (!own->log)
			return -1;
		own->nr = each;
		own->log->is_shared = logs->nr == 1;
		own->log->is_reread = logs->nr == 1 && i;
	}
	return 0;
}

static int compare(struct diff *diff, struct latency_input *inputs, const char **paths,
		   const struct span_pattern *pattern)
{
	for (int i = 0; i < diff->nr_runs; i++) {
		if (latency_input__open(&inputs[i], paths[i]) ||
		    latency_input__load(&inputs[i], STACK_DEPTH) ||
		    latency_input__measure(&inputs[i], pattern, diff->names, &diff->runs[i].spans))
			return -1;
		diff->runs[i].model = inputs[i].model;
	}
	if (diff__screen(diff))
		return latency__out_of_memory();

	for (int i = 0; i < diff->nr_runs; i++) {
		if (stacks__nr_wanted(inputs[i].model->stacks) &&
		    model__load_stacks(inputs[i].model, inputs[i].session))
			return -1;
	}
	return diff__judge(diff) ? latency__out_of_memory() : 0;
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

int clocks__diff(int argc, const char **argv)
{
	struct span_pattern pattern = { };
	double threshold = 0.05;
	struct event_logs logs = { };
	bool json = false, all = false;
	const struct option options[] = {
		OPT_EVENTS(&logs, "a log or a trace: one for all recordings, or as many for each"),
		OPT_SPAN_NAME(&pattern),
		OPT_CALLBACK(0, "threshold", &threshold, "percent",
			     "the least slowdown to report (default: 5)", parse_threshold),
		OPT_BOOLEAN('a', "all", &all, "list every name, with its change and its noise"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_LATENCY_SYMBOLS(),
		OPT_FORCE_AND_VERBOSE(),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks diff [<options>] <A> <B> [<A> <B>]...", NULL,
	};
	struct latency_input *inputs;
	struct diff *diff;
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (!argc || argc % SIDE_NR || argc > SIDE_NR * DIFF_MAX_PAIRS)
		usage_with_options_msg(usage, options,
				       "Name two recordings, or up to %d such pairs.",
				       DIFF_MAX_PAIRS);

	inputs = calloc(argc, sizeof(*inputs));
	diff = inputs ? diff__new(argc, threshold) : NULL;
	if (!diff) {
		free(inputs);
		return latency__out_of_memory();
	}

	err = event_logs__check(&logs) ? deal_logs(inputs, argc, &logs) : -1;
	err = err ?: compare(diff, inputs, argv, &pattern);
	if (!err && !json)
		diff__print_text(diff, all);
	else if (!err && diff__print_json(diff))
		err = latency__out_of_memory();

	diff__delete(diff);
	for (int i = 0; i < argc; i++)
		latency_input__close(&inputs[i]);
	free(inputs);
	event_logs__exit(&logs);
	regfree(&pattern.regex);
	return err;
}
