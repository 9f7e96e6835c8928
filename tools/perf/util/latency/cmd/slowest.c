// SPDX-License-Identifier: GPL-2.0
/* perf clocks slowest: why the slowest requests of a log were slow. */
#include <linux/bits.h>

#include "util/latency/input/span-names.h"
#include "util/latency/output/slowest.h"
#include "common.h"

#define MAX_WANTED	10000

struct command {
	struct latency_input input;
	struct span_pattern during;
	struct slowest_options options;
	struct requests *requests;
	bool json, compares;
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
		    span_pattern__matches(&command->during, span);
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
						command->during.text ? "--during" : "--time",
						command->during.text ?: input->time_str ?:
									input->view.time_str);
	return requests__finish(command->requests, input->model) ? latency__out_of_memory() : 0;
}

static void forget_ordinary(struct slowest *slowest)
{
	slowest->nr_ordinary = 0;
	slowest->notes &= ~(BIT(NOTE_NO_ORDINARY) | BIT(NOTE_ORDINARY_COARSE) |
			    BIT(NOTE_ORDINARY_SUMMED));
	for (size_t i = 0; i < slowest->nr_findings; i++) {
		slowest->findings[i].has_ordinary = false;
		slowest->findings[i].verdict.notes &= ~BIT(NOTE_OTHER_NAME);
	}
}

static int explain(struct command *command)
{
	struct latency_input *input = &command->input;
	struct slowest *slowest = slowest__new(input->model, command->requests, command->options);
	int err;

	if (!slowest)
		return latency__out_of_memory();

	err = model__analyse(input->model, input->session, slowest__analyse, slowest);
	if (!command->compares)
		forget_ordinary(slowest);
	if (!err && (command->json ? slowest__print_json(slowest) : slowest__print_text(slowest)))
		err = latency__out_of_memory();
	slowest__delete(slowest);
	return err;
}

/* With only --time, the waits of that time stand in for requests. */
static bool needs_log(const struct command *command)
{
	return !command->input.time_str || command->input.logs.nr || command->during.text ||
	       command->options.sums_up;
}

int clocks__slowest(int argc, const char **argv)
{
	struct command command = { .compares = true };
	const char *path = "perf.data";
	unsigned int nr_wanted = 5;
	int stack_depth = 10;
	bool has_chain = true;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "input file name"),
		OPT_EVENTS(&command.input.logs,
			   "a log with durations; - is standard input (default: markers)"),
		OPT_DURING(&command.during, "only the spans that match"),
		OPT_STRING(0, "time", &command.input.time_str, "start,end",
			   "only this time; without a log, explain its longest stalls"),
		OPT_UINTEGER('n', "number", &nr_wanted, "how many entries (default: 5)"),
		OPT_BOOLEAN(0, "each", &command.options.lists_each,
			    "give each request an entry, also if one stall held up several"),
		OPT_BOOLEAN(0, "chain", &has_chain, "follow waits to their root cause (default)"),
		OPT_BOOLEAN(0, "ordinary", &command.compares,
			    "compare with an ordinary request (default)"),
		OPT_BOOLEAN(0, "summary", &command.options.sums_up,
			    "add up the causes of the slow requests, by name"),
		OPT_BOOLEAN(0, "json", &command.json, "print JSON"),
		OPT_MAX_STACK(&stack_depth, "10"),
		OPT_LATENCY_SYMBOLS(),
		OPT_CLOCK_REF(&command.input.view),
		OPT_FORCE_AND_VERBOSE(),
		OPT_END()
	};
	static const char * const usage[] = {
		"perf clocks slowest [--events <log>] [--time <start>,<end>] [<options>]", NULL,
	};
	int err;

	options__parse_all(argc, argv, options, usage);
	if (!nr_wanted || nr_wanted > MAX_WANTED) {
		pr_err("-n %u: it must be from 1 to %d.\n", nr_wanted, MAX_WANTED);
		return -1;
	}
	if (!has_chain && (command.options.sums_up || !needs_log(&command))) {
		pr_err("--no-chain: --summary, and --time without a log, need the root causes.\n");
		return -1;
	}
	if (!command.compares && command.options.sums_up) {
		pr_err("--no-ordinary: --summary needs the ordinary requests.\n");
		return -1;
	}

	command.options.nr_wanted = nr_wanted;
	command.options.has_no_chain = !has_chain;
	command.options.lists_each |= !has_chain;
	err = latency_input__prepare(&command.input, path, needs_log(&command), stack_depth,
				     &command.options.first, &command.options.last) ?:
	      (command.input.logs.nr ? read_requests(&command) : 0) ?: explain(&command);
	requests__delete(command.requests);
	latency_input__close(&command.input);
	regfree(&command.during.regex);
	return err;
}
