// SPDX-License-Identifier: GPL-2.0
/* perf clocks timeline: a recording and its logs, as something to look at. */
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>

#include "util/clocks/recording.h"
#include "util/intlist.h"
#include "util/latency/input/span-names.h"
#include "util/latency/output/html.h"
#include "util/latency/output/text.h"
#include "util/latency/output/timeline.h"
#include "common.h"
#include "outfile.h"

/* Viewers read a file as one string, which cannot be much longer than twice this. */
#define LARGE_FILE	(256 * 1024 * 1024)

struct command {
	struct latency_input input;
	const char *path, *output;
	int stack_depth;
	int (*write)(FILE *out, void *timeline);
	struct outfile *outfile;
	struct timeline timeline;
};

static bool choose_format(struct command *command)
{
	const char *suffix = strrchr(command->output, '.') ?: "";

	if (!strcasecmp(suffix, ".json"))
		command->write = timeline__write_trace;
	else if (strcasecmp(suffix, ".html") && strcasecmp(suffix, ".htm"))
		pr_err("-o %s: end the name in .html for a page, or in .json for Perfetto and speedscope.\n",
		       command->output);
	else if (*timeline_page_start)
		command->write = timeline__write_html;
	else
		pr_err("This perf was built without D3, the library that the HTML page needs. Write .json instead,\nor unpack the npm package d3, version 7, and build perf with D3_DIR=<its absolute path>.\n");
	return command->write;
}

static bool wants(s32 pid, s32 tid)
{
	struct intlist *pids = symbol_conf.pid_list, *tids = symbol_conf.tid_list;

	return (!pids || pid < 0 || intlist__has_entry(pids, pid)) &&
	       (!tids || tid < 0 || intlist__has_entry(tids, tid));
}

static const char *name_of(const struct span *span)
{
	static char name[SPAN_NAME_MAX + 1];

	return span__find_name(span, NULL, name);
}

static void report(const struct timeline *timeline, const char *path)
{
	size_t nr_threads = 0, nr_entries = 0;
	char length[TEXT_MAX];
	struct stat st = { };

	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		nr_threads += timeline->lanes[i].tid > 0;
		nr_entries += timeline->lanes[i].nr_entries;
	}
	for (size_t i = 0; i < timeline->nr_notes; i++)
		pr_warning("%s\n", timeline->notes[i]);
	if (!stat(path, &st) && st.st_size > LARGE_FILE)
		pr_warning("A browser may not open so large a file. Show less with --time, --pid or --tid.\n");

	pr_info("[ perf clocks timeline: wrote %.3f MB %s (%s; threads: %zu, spans and lines: %zu, breaks: %zu) ]\n",
		st.st_size / 1048576.0, path, text__ms(length, timeline->last - timeline->first),
		nr_threads, nr_entries, timeline->model->wall.nr_breaks);
}

static int fill(struct timeline *timeline, struct latency_input *input)
{
	bool is_cut = input->time_str || input->view.time_str;
	struct perf_session *session = input->session;
	struct model *model = input->model;
	s64 first, last;

	if (timeline__begin(timeline))
		return latency__out_of_memory();

	timeline->zone = clock_recording__meta(perf_session__clocks(session))->zone_name;
	timeline->first = model->first ?: CLOCK_TIME_MAX;
	timeline->last = model->last;
	if (!is_cut)
		model__extent(model, session, &timeline->least, &timeline->most);
	if (model__find_window(model, session, &input->view, input->time_str, &timeline->first,
			       &timeline->last) ||
	    event_logs__read(&input->logs, session, model, timeline__add_span, timeline))
		return -1;
	if (timeline__add_lanes(timeline))
		return latency__out_of_memory();

	/* Segments are joined, so their bounds equal other commands' only if all are loaded. */
	model__extent(model, session, &first, &last);
	if (model__analyse(model, session, timeline__cut_pieces, timeline) ||
	    model__load_wall(model, session, min(first, timeline->first),
			     max(last, timeline->last)))
		return -1;

	timeline__finish(timeline);
	if (timeline->nr_lanes)
		return 0;
	pr_err("%s: it has nothing to show%s.\n", input->pass.data.path,
	       is_cut || symbol_conf.pid_list || symbol_conf.tid_list ?
	       " within --time, --pid and --tid" : ": no samples, switches or markers");
	return -1;
}

/*
 * Spans are judged as they are written, so that only one answer is held at a time. If a path leads
 * out of what is shown, it wants more stacks, and the file is written again.
 */
static int write_file(FILE *out, void *data)
{
	struct command *command = data;
	struct model *model = command->input.model;
	int err;

	while (!(err = command->write(out, &command->timeline)) && !ferror(out) &&
	       stacks__nr_wanted(model->stacks)) {
		if (model__load_stacks(model, command->input.session))
			return -EIO;
		if (fseek(out, 0, SEEK_SET) || ftruncate(fileno(out), 0))
			return -errno;
	}
	return err;
}

static int run(struct command *command)
{
	struct latency_input *input = &command->input;
	struct timeline *timeline = &command->timeline;
	int err;

	if (latency_input__open(input, command->path) ||
	    event_logs__add_markers(&input->logs, input->session) ||
	    latency_input__load(input, command->stack_depth))
		return -1;

	*timeline = (struct timeline) {
		.model = input->model, .title = timeline__file_name(command->path),
		.wants = wants, .name_of = name_of,
	};
	err = fill(timeline, input) ?: outfile__write(command->outfile, write_file, command);
	if (!err)
		report(timeline, command->output);
	timeline__exit(timeline);
	return err;
}

int clocks__timeline(int argc, const char **argv)
{
	struct command command = { .path = "perf.data", .stack_depth = STACK_MAX_FRAMES };
	const struct option options[] = {
		OPT_STRING('o', "output", &command.output, "file",
			   "a page (.html), or Chrome trace JSON (.json)"),
		OPT_STRING('i', "input", &command.path, "file", "input file name"),
		OPT_STRING(0, "time", &command.input.time_str, "start,end", "show only this time"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "show only these processes"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "show only these threads"),
		OPT_EVENTS(&command.input.logs,
			   "show the lines and spans of a log; - is standard input"),
		OPT_CLOCK_REF(&command.input.view),
		OPT_MAX_STACK(&command.stack_depth, "all"),
		OPT_LATENCY_SYMBOLS(),
		OPT_FORCE_AND_VERBOSE(),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks timeline -o <file>.{html,json} [<options>]", NULL,
	};
	int err;

	options__parse_all(argc, argv, options, usage);
	if (!command.output)
		usage_with_options_msg(usage, options, "Name the output with -o.");

	if (choose_format(&command))
		command.outfile = latency_input__outfile(&command.input, command.path,
							 command.output);
	err = command.outfile ? run(&command) : -1;
	outfile__delete(command.outfile);
	latency_input__close(&command.input);
	return err;
}
