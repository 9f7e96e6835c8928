// SPDX-License-Identifier: GPL-2.0
/* perf clocks profile: the wall time of chosen requests, for flame graphs and pprof. */
#include <string.h>
#include <strings.h>
#include <linux/kernel.h>

#include "util/latency/input/log/fields.h"
#include "util/latency/input/span-names.h"
#include "util/latency/output/flame.h"
#include "common.h"
#include "outfile.h"

struct command {
	struct latency_input input;
	const char *path, *output;
	struct span_pattern during, name;
	int stack_depth;
	int (*write)(FILE *out, void *selection);
	struct outfile *outfile;
	struct selection selection;
};

static bool has_suffix(const char *text, const char *suffix)
{
	size_t len = strlen(text);

	return len >= strlen(suffix) && !strcasecmp(text + len - strlen(suffix), suffix);
}

static int choose_format(struct command *command)
{
	if (has_suffix(command->output, ".folded"))
		command->write = selection__write_folded;
	else if (has_suffix(command->output, ".html") || has_suffix(command->output, ".htm"))
		command->write = selection__write_html;
	else if (has_suffix(command->output, ".pb.gz"))
		command->write = selection__write_pprof;
	else
		pr_err("-o %s: end the name in .html for a page, in .folded for flame graph tools, or in .pb.gz for pprof.\n",
		       command->output);

	/* Only pprof has a place for trace ids. */
	command->selection.options.keeps_traces_apart &= command->write == selection__write_pprof;
	return command->write ? 0 : -1;
}

/* The ordinary requests are of other traces, so the logs must give them all. */
static void take_over_trace(struct event_logs *logs, struct selection_options *options)
{
	const char *trace = logs->defaults.trace;
	bool is_traceparent = strlen(trace) == 55 && trace[2] == '-';

	LOG_SET_ID(options->trace, trace + 3 * is_traceparent, is_traceparent ? 32 : strlen(trace));
	/* If it is no id, the reader says so. */
	for (size_t i = 0; *options->trace && i < logs->nr; i++)
		logs->log[i].options.trace = NULL;
}

static int take_span(void *context, const struct span *span)
{
	struct command *command = context;
	char name[SPAN_NAME_MAX + 1];

	if (!span->has_duration ||
	    !span__find_name(span, span_pattern__regex(&command->name), name))
		return 0;
	return selection__add(&command->selection, span, name,
			      span_pattern__matches(&command->during, span));
}

static int check_choice(const struct command *command)
{
	const struct selection *selection = &command->selection;
	const struct selection_options *options = &selection->options;
	const struct latency_input *input = &command->input;
	const struct span_pattern *blamed = selection->nr_spans ? &command->during : &command->name;

	if (!selection->nr_requests)
		return event_logs__refuse_empty(&input->logs, input->session,
						selection->nr_spans ? "--during" : "--name",
						blamed->text);
	if (!selection->nr[SIDE_CHOSEN]) {
		pr_err("No request is chosen: of %llu, none is%s%s%s%s.\n",
		       (unsigned long long)selection->nr_requests,
		       options->longer_than_ns ? " longer than --slower-than" :
		       options->has_ordinary && !*options->trace ?
		       " over twice as long as an ordinary one" : "",
		       *options->trace ? " in the trace " : "", options->trace,
		       input->time_str || input->view.time_str ? " within --time" : "");
		return -1;
	}
	if (options->has_ordinary && !selection->nr[SIDE_ORDINARY]) {
		pr_err("--against-ordinary: no other request has the name of a slow one. Log the fast ones too, choose fewer, or name them alike with --name.\n");
		return -1;
	}
	return 0;
}

static void print_sentence(void *is_note, const char *sentence)
{
	pr_info("%s%s\n", *(bool *)is_note ? "Note: " : "", sentence);
	*(bool *)is_note = true;
}

static int run(struct command *command)
{
	struct selection *selection = &command->selection;
	struct latency_input *input = &command->input;
	bool is_note = false;

	command->outfile = latency_input__outfile(input, command->path, command->output);
	if (!command->outfile ||
	    latency_input__prepare(input, command->path, true, command->stack_depth,
				   &selection->options.first, &selection->options.last))
		return -1;
	if (input->logs.defaults.trace && selection->options.has_ordinary)
		take_over_trace(&input->logs, &selection->options);

	selection->flame.model = input->model;
	if (selection__init(selection))
		return latency__out_of_memory();
	if (event_logs__read(&input->logs, input->session, input->model, take_span, command))
		return -1;
	if (selection__choose(selection))
		return latency__out_of_memory();
	if (check_choice(command) ||
	    model__analyse(input->model, input->session, selection__analyse, selection))
		return -1;

	if (!selection->ns[SIDE_CHOSEN] || selection->ns[SIDE_CHOSEN] > INT64_MAX) {
		pr_err("The chosen requests take %s. Check their durations with 'perf clocks spans'.\n",
		       selection->ns[SIDE_CHOSEN] ? "centuries" : "no time");
		return -1;
	}
	if (outfile__write(command->outfile, command->write, selection))
		return -1;
	selection__describe(selection, print_sentence, &is_note);
	pr_info("[ perf clocks profile: wrote %s ]\n", command->output);
	return 0;
}

int clocks__profile(int argc, const char **argv)
{
	struct command command = {
		.path = "perf.data", .stack_depth = STACK_MAX_FRAMES,
		.selection.options.keeps_traces_apart = true,
	};
	struct selection_options *choice = &command.selection.options;
	const struct option options[] = {
		OPT_STRING('o', "output", &command.output, "file",
			   "a flame graph (.html), folded stacks (.folded) or pprof (.pb.gz)"),
		OPT_STRING('i', "input", &command.path, "file", "input file name"),
		OPT_EVENTS(&command.input.logs,
			   "a log with durations; - is standard input (default: markers)"),
		OPT_DURING(&command.during, "only the spans that match"),
		OPT_CALLBACK(0, "slower-than", &choice->longer_than_ns, "duration",
			     "only the requests that took longer", option__parse_duration),
		OPT_STRING(0, "time", &command.input.time_str, "start,end",
			   "only the requests that overlap this time"),
		OPT_BOOLEAN(0, "against-ordinary", &choice->has_ordinary,
			    "the slow requests less as many ordinary ones"),
		OPT_SPAN_NAME(&command.name),
		OPT_BOOLEAN(0, "trace-ids", &choice->keeps_traces_apart,
			    "label pprof's samples with trace ids (default)"),
		OPT_MAX_STACK(&command.stack_depth, "all"),
		OPT_LATENCY_SYMBOLS(),
		OPT_CLOCK_REF(&command.input.view),
		OPT_FORCE_AND_VERBOSE(),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks profile -o <file>.{html,folded,pb.gz} [<options>]", NULL,
	};
	int err;

	options__parse_all(argc, argv, options, usage);
	if (!command.output)
		usage_with_options_msg(usage, options, "Name the output with -o.");

	err = choose_format(&command) ?: run(&command);
	selection__exit(&command.selection);
	outfile__delete(command.outfile);
	latency_input__close(&command.input);
	regfree(&command.during.regex);
	regfree(&command.name.regex);
	return err;
}
