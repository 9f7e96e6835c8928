// SPDX-License-Identifier: GPL-2.0
/* perf clocks slowest: why the slowest requests of a log were slow. */
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/clocks/view.h"
#include "commands.h"
#include "during.h"
#include "util/latency/analysis/study.h"

#define MAX_WANTED	10000

static int find_logs(struct event_logs *logs, struct perf_session *session)
{
	if (logs->nr)
		return event_logs__find_markers(logs, session);
	if (!event_logs__check(logs) || event_logs__add_markers(logs, session))
		return -1;
	if (logs->nr)
		return 0;

	pr_err("%s has no markers. Name the log with --events.\n", session->data->path);
	return -1;
}

static int run(struct study *study, struct clock_view *view, struct event_logs *logs, bool json)
{
	struct perf_session *session = study->pass->session;

	if (symbol__init(&session->header.env) < 0 || clock_view__open(view, session, NULL) ||
	    find_logs(logs, session) || study__choose(study, logs) ||
	    study__find_threads(study) || study__collect_stacks(study))
		return -1;

	study__judge(study);
	if (json)
		study__print_json(study);
	else
		study__print_text(study);
	return 0;
}

int clocks__slowest(int argc, const char **argv)
{
	struct event_pass pass;
	struct study study = { .pass = &pass, .nr_wanted = 5, .stack_depth = 10 };
	struct event_logs logs = { };
	struct clock_view view = { };
	const char *path = "perf.data", *pattern = NULL;
	bool json = false;
	regex_t regex;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "input file name"),
		OPT_EVENTS(&logs, "a log with durations; - is standard input (default: markers)"),
		OPT_STRING(0, "during", &pattern, "regex", "only the spans that match"),
		OPT_UINTEGER('n', "number", &study.nr_wanted, "how many requests (default: 5)"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_INTEGER(0, "max-stack", &study.stack_depth,
			    "frames of user space in each stack (default: 10)"),
		OPT_BOOLEAN(0, "inline", &symbol_conf.inline_name, "name inlined functions"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "look for files with symbols relative to this directory",
			     symbol__config_symfs),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_CLOCK_REF(&view),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks slowest [--events <log>] [<options>]", NULL,
	};
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'.", argv[0]);
	if (!study.nr_wanted || study.nr_wanted > MAX_WANTED) {
		pr_err("-n %u: it must be from 1 to %d.\n", study.nr_wanted, MAX_WANTED);
		return -1;
	}
	if (study.stack_depth < 1) {
		pr_err("--max-stack %d: it must be at least 1.\n", study.stack_depth);
		return -1;
	}
	if (pattern && event_during__compile(&regex, pattern))
		return -1;
	study.regex = pattern ? &regex : NULL;

	err = event_pass__open(&pass, path, symbol_conf.force) ?: run(&study, &view, &logs, json);
	clock_view__close(&view);
	study__exit(&study);
	event_pass__close(&pass);
	event_logs__exit(&logs);
	if (pattern)
		regfree(&regex);
	return err;
}
