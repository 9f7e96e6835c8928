// SPDX-License-Identifier: GPL-2.0
/* perf clocks timeline: a recording and its logs, as something to look at. */
#include <strings.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/latency/input/options.h"
#include "util/latency/input/pass.h"
#include "util/latency/model/units.h"
#include "util/clocks/view.h"
#include "commands.h"
#include "util/latency/output/outfile.h"
#include "util/latency/output/write.h"

/* Viewers read a file as one string, which cannot be much longer than twice this. */
#define LARGE_FILE	(256 * 1024 * 1024)

struct request {
	const char *input, *output, *time_str;
	struct event_logs logs;
	struct clock_view view;
	struct outfile *outfile;
	int stack_depth;
	int (*write)(FILE *out, void *chart);
};

static bool choose_format(struct request *request)
{
	const char *suffix = strrchr(request->output, '.') ?: "";

	if (!strcasecmp(suffix, ".json")) {
		request->write = chart__write_trace;
		return true;
	}
	if (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm")) {
		request->write = chart__write_html;
		return chart__can_write_html();
	}

	pr_err("-o %s: end the name in .html for a page, or in .json for Perfetto and speedscope.\n",
	       request->output);
	return false;
}

static bool check(struct request *request)
{
	if (request->stack_depth < 1) {
		pr_err("--max-stack %d: it must be at least 1.\n", request->stack_depth);
		return false;
	}
	request->outfile = outfile__new(request->output);
	if (!request->outfile)
		return false;
	for (size_t i = 0; i < request->logs.nr; i++) {
		if (!outfile__add_input(request->outfile, request->logs.log[i].path))
			return false;
	}
	return event_logs__check(&request->logs) && choose_format(request) &&
	       outfile__add_input(request->outfile, request->input);
}

static void report(const struct chart *chart, const char *path)
{
	char length[DURATION_TEXT_MAX];
	size_t nr_threads = 0, nr_entries = 0;
	struct stat st = { };

	for (size_t i = 0; i < chart->nr_lanes; i++) {
		nr_threads += chart->lanes[i]->tid > 0;
		nr_entries += chart->lanes[i]->nr_entries;
	}
	for (size_t i = 0; i < chart->nr_notes; i++)
		pr_warning("%s\n", chart->notes[i]);
	if (!stat(path, &st) && st.st_size > LARGE_FILE)
		pr_warning("A browser may not open so large a file. Show less with --time, --pid or --tid.\n");

	pr_info("[ perf clocks timeline: wrote %.3f MB %s (%s; threads: %zu, spans and lines: %zu, breaks: %zu) ]\n",
		st.st_size / 1048576.0, path, duration_text(length, chart->last - chart->first),
		nr_threads, nr_entries, chart->nr_breaks);
}

static int run(struct request *request, struct event_pass *pass)
{
	struct perf_session *session = pass->session;
	struct chart chart;
	int err;

	if (perf_data__is_pipe(&pass->data)) {
		pr_err("%s is in pipe format, and a timeline reads its input twice. Record to a file.\n",
		       request->input);
		return -1;
	}
	if (symbol__init(&session->header.env) < 0 ||
	    clock_view__open(&request->view, session, &request->time_str) ||
	    event_logs__add_markers(&request->logs, session))
		return -1;

	chart__init(&chart, pass);
	err = chart__load_threads(&chart) ?:
	      chart__cut(&chart, &request->view, request->time_str) ?:
	      chart__read_logs(&chart, &request->logs) ?:
	      chart__read_samples(&chart, request->stack_depth) ?:
	      chart__make_pieces(&chart) ?:
	      chart__finish(&chart) ?:
	      chart__read_clocks(&chart) ?:
	      outfile__write(request->outfile, request->write, &chart);
	if (!err)
		report(&chart, request->output);
	chart__exit(&chart);
	return err;
}

int clocks__timeline(int argc, const char **argv)
{
	struct request request = { .input = "perf.data", .stack_depth = PERF_MAX_STACK_DEPTH };
	const struct option options[] = {
		OPT_STRING('o', "output", &request.output, "file",
			   "a page (.html), or Chrome trace JSON (.json)"),
		OPT_STRING('i', "input", &request.input, "file", "input file name"),
		OPT_STRING(0, "time", &request.time_str, "start,end", "show only this time"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "show only these processes"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "show only these threads"),
		OPT_EVENTS(&request.logs, "show the lines and spans of a log; - is standard input"),
		OPT_CLOCK_REF(&request.view),
		OPT_INTEGER(0, "max-stack", &request.stack_depth,
			    "frames of user space in each stack (default: all)"),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "look for files with symbols relative to this directory",
			     symbol__config_symfs),
		OPT_BOOLEAN(0, "inline", &symbol_conf.inline_name, "name inlined functions"),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks timeline -o <file>.{html,json} [<options>]", NULL,
	};
	struct event_pass pass = { };
	int err = -1;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'.", argv[0]);
	if (!request.output)
		usage_with_options_msg(usage, options, "Name the output with -o.");

	if (check(&request))
		err = event_pass__open(&pass, request.input, symbol_conf.force) ?:
		      run(&request, &pass);
	clock_view__close(&request.view);
	event_pass__close(&pass);
	event_logs__exit(&request.logs);
	outfile__delete(request.outfile);
	return err;
}
