// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/latency/input/log/number.h"
#include "common.h"
#include "outfile.h"

int option__parse_max_stack(const struct option *opt, const char *arg, int unset)
{
	char *end = NULL;
	long depth = unset ? 0 : strtol(arg, &end, 10);

	*(int *)opt->value = min_t(long, depth, INT_MAX);
	if (depth > 0 && !*end)
		return 0;
	pr_err("--max-stack %s: it must be at least 1.\n", arg ?: "0");
	return -1;
}

int option__parse_duration(const struct option *opt, const char *arg, int unset)
{
	s64 *ns = opt->value, unit_ns, resolution_ns;
	struct log_number number;
	const char *p = arg;

	*ns = 0;
	if (unset)
		return 0;

	unit_ns = log_number__scan(&p, &number) ? log_unit__scan(&p) : 0;
	if (unit_ns && !*p && log_number__to_ns(number, unit_ns, ns, &resolution_ns))
		return 0;
	pr_err("--%s %s: give a number with a unit, such as 250ms or 1.5s.\n", opt->long_name, arg);
	return -1;
}

void options__parse_all(int argc, const char **argv, const struct option *options,
			const char * const usage[])
{
	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'.", argv[0]);
}

int latency_input__prepare(struct latency_input *input, const char *path, bool needs_log,
			   int stack_depth, s64 *first, s64 *last)
{
	s64 least, most;

	if (latency_input__open(input, path) ||
	    (input->logs.nr ? event_logs__find_markers(&input->logs, input->session) :
	     needs_log && event_logs__add_markers(&input->logs, input->session)))
		return -1;
	if (needs_log && !input->logs.nr)
		return event_logs__refuse_empty(&input->logs, input->session, NULL, NULL);

	*first = -CLOCK_TIME_MAX;
	*last = CLOCK_TIME_MAX;
	if (latency_input__load(input, stack_depth) ||
	    model__find_window(input->model, input->session, &input->view, input->time_str, first,
			       last))
		return -1;

	model__extent(input->model, input->session, &least, &most);
	return model__load_wall(input->model, input->session, least, most);
}

struct outfile *latency_input__outfile(const struct latency_input *input, const char *path,
				       const char *output)
{
	struct outfile *outfile = outfile__new(output);
	bool is_good = outfile && outfile__add_input(outfile, path);

	for (size_t i = 0; is_good && i < input->logs.nr; i++)
		is_good = outfile__add_input(outfile, input->logs.log[i].path);
	if (is_good)
		return outfile;
	outfile__delete(outfile);
	return NULL;
}
