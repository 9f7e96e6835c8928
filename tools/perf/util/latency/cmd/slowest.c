// SPDX-License-Identifier: GPL-2.0
/* perf clocks slowest: why the slowest requests of a log were slow. */
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/symbol.h"
#include "util/latency/input/load.h"
#include "util/latency/input/logs.h"
#include "util/latency/input/span-names.h"
#include "util/latency/output/slowest.h"
#include "commands.h"

#define MAX_WANTED	10000

struct command {
	struct latency_input input;
	const char *pattern;
	regex_t regex;
	struct slowest_options options;
	struct requests *requests;
	int stack_depth;
	bool json;
};

static int take_span(void *context, const struct span *span)
{
	struct command *command = context;
	char name[SPAN_NAME_MAX + 1];
	struct span named;
	bool is_chosen;

	if (!span->has_duration)
		return 0;

	is_chosen = span->end >= command->options.first && span->start <= command->options.last &&
		    !(command->pattern && regexec(&command->regex, span->text, 0, NULL, 0));
	if (is_chosen && command->options.sums_up) {
		named = *span;
		named.name = span__find_name(span, NULL, name);
		span = &named;
	}
	return requests__add(command->requests, span, is_chosen);
}

static int read_requests(struct command *command)
{
	struct latency_input *input = &command->input;

	command->requests = requests__new(command->options.nr_wanted);
	if (!command->requests)
		return latency__out_of_memory();
	if (event_logs__read(&input->logs, input->session, input->model, take_span, command))
		return -1;
	if (!requests__pool(command->requests, NULL)->nr)
		return event_logs__refuse_empty(&input->logs, input->session,
						command->pattern ? "--during" : "--time",
						command->pattern ?: input->time_str ?:
								    input->view.time_str);
	return requests__finish(command->requests, input->model) ? latency__out_of_memory() : 0;
}

static int explain(struct command *command)
{
	struct latency_input *input = &command->input;
	struct slowest *slowest = slowest__new(input->model, command->requests, command->options);
	int err;

	if (!slowest)
		return latency__out_of_memory();

	err = model__analyse(input->model, input->session, slowest__analyse, slowest);
	if (!err && (command->json ? slowest__print_json(slowest) : slowest__print_text(slowest)))
		err = latency__out_of_memory();
	slowest__delete(slowest);
	return err;
}

/* With only --time, the waits of that time stand in for requests. */
static bool needs_log(const struct command *command)
{
	return !command->input.time_str || command->input.logs.nr || command->pattern ||
	       command->options.sums_up;
}

static int run(struct command *command, const char *path)
{
	struct latency_input *input = &command->input;
	struct slowest_options *options = &command->options;
	bool has_log = needs_log(command);
	s64 first, last;

	if (latency_input__open(input, path) ||
	    (input->logs.nr ? event_logs__find_markers(&input->logs, input->session) :
	     has_log && event_logs__add_markers(&input->logs, input->session)))
		return -1;
	if (has_log && !input->logs.nr)
		return event_logs__refuse_empty(&input->logs, input->session, NULL, NULL);

	if (latency_input__load(input, command->stack_depth) ||
	    model__find_window(input->model, input->session, &input->view, input->time_str,
			       &options->first, &options->last) ||
	    (has_log && read_requests(command)))
		return -1;

	model__extent(input->model, input->session, &first, &last);
	return model__load_wall(input->model, input->session, first, last) ?: explain(command);
}

int clocks__slowest(int argc, const char **argv)
{
	struct command command = {
		.options = { .first = -CLOCK_TIME_MAX, .last = CLOCK_TIME_MAX }, .stack_depth = 10,
	};
	const char *path = "perf.data";
	unsigned int nr_wanted = 5;
	bool has_chain = true;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "input file name"),
		OPT_EVENTS(&command.input.logs,
			   "a log with durations; - is standard input (default: markers)"),
		OPT_STRING(0, "during", &command.pattern, "regex", "only the spans that match"),
		OPT_STRING(0, "time", &command.input.time_str, "start,end",
			   "only this time; without a log, explain its longest stalls"),
		OPT_UINTEGER('n', "number", &nr_wanted, "how many entries (default: 5)"),
		OPT_BOOLEAN(0, "each", &command.options.lists_each,
			    "give each request an entry, also if one stall held up several"),
		OPT_BOOLEAN(0, "chain", &has_chain, "follow waits to their root cause (default)"),
		OPT_BOOLEAN(0, "summary", &command.options.sums_up,
			    "add up the causes of the slow requests, by name"),
		OPT_BOOLEAN(0, "json", &command.json, "print JSON"),
		OPT_INTEGER(0, "max-stack", &command.stack_depth,
			    "frames of user space in each stack (default: 10)"),
		OPT_LATENCY_SYMBOLS(),
		OPT_CLOCK_REF(&command.input.view),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks slowest [--events <log>] [--time <start>,<end>] [<options>]", NULL,
	};
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'.", argv[0]);
	if (!nr_wanted || nr_wanted > MAX_WANTED) {
		pr_err("-n %u: it must be from 1 to %d.\n", nr_wanted, MAX_WANTED);
		return -1;
	}
	if (command.stack_depth < 1) {
		pr_err("--max-stack %d: it must be at least 1.\n", command.stack_depth);
		return -1;
	}
	if (!has_chain && (command.options.sums_up || !needs_log(&command))) {
		pr_err("--no-chain: --summary, and --time without a log, need the root causes.\n");
		return -1;
	}
	if (command.pattern &&
	    option__compile(&command.regex, "--during", command.pattern, REG_NOSUB))
		return -1;

	command.options.nr_wanted = nr_wanted;
	command.options.has_no_chain = !has_chain;
	command.options.lists_each |= !has_chain;
	err = run(&command, path);
	requests__delete(command.requests);
	latency_input__close(&command.input);
	if (command.pattern)
		regfree(&command.regex);
	return err;
}
