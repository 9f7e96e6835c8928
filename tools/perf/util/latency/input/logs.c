// SPDX-License-Identifier: GPL-2.0
#include "util/debug.h"
#include "util/session.h"
#include "util/symbol.h"
#include "load.h"
#include "logs.h"
#include "stream.h"

#define ENTRIES_PER_TICK	4096

int latency_input__open(struct latency_input *input, const char *path)
{
	if (!event_logs__check(&input->logs) || pass__open(&input->pass, path, symbol_conf.force))
		return -1;

	input->session = input->pass.session;
	return event_stream__check_session(input->session) ?
	       clock_view__open(&input->view, input->session, &input->time_str) : -1;
}

int latency_input__load(struct latency_input *input, int stack_depth)
{
	if (symbol__init(&input->session->header.env) < 0)
		return -1;
	input->model = model__load(input->session, stack_depth);
	return input->model ? 0 : -1;
}

void latency_input__close(struct latency_input *input)
{
	model__delete(input->model);
	clock_view__close(&input->view);
	event_logs__exit(&input->logs);
	pass__close(&input->pass);
}

int event_logs__read(const struct event_logs *logs, struct perf_session *session,
		     struct model *model, int (*take)(void *context, const struct span *span),
		     void *context)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < logs->nr; i++) {
		struct event_stream *stream = event_stream__open(&logs->log[i], session, model);
		struct span span;
		u64 nr = 0;

		ret = -1;
		while (stream && (ret = event_stream__next(stream, &span)) > 0) {
			if (++nr % ENTRIES_PER_TICK == 0)
				progress__show("Reading the log", -1);
			if (take(context, &span)) {
				ret = latency__out_of_memory();
				break;
			}
		}
		progress__clear();
		event_stream__close(stream);
	}
	return ret;
}

int event_logs__refuse_empty(const struct event_logs *logs, struct perf_session *session,
			     const char *option, const char *pattern)
{
	const char *path = session->data->path ?: "perf.data";

	if (!logs->nr)
		pr_err("%s has no markers. Name the log or the trace with --events.\n", path);
	else if (pattern)
		pr_err("%s '%s': no span inside %s matches. See the entries with 'perf script --events'.\n",
		       option, pattern, path);
	else if (logs->nr == 1 && logs->log[0].markers)
		pr_err("%s: its markers make no span. That takes a begin, and an end of the same name.\n",
		       path);
	else
		pr_err("%s: no entry inside it has a duration. Log one, or show where it is with --%s. 'perf clocks slowest --time' finds stalls without a log.\n",
		       path, LOG_OPT_FORMAT);
	return -1;
}

int option__compile(regex_t *regex, const char *option, const char *pattern, int flags)
{
	int err = regcomp(regex, pattern, REG_EXTENDED | flags);
	char message[128];

	if (!err)
		return 0;

	regerror(err, regex, message, sizeof(message));
	pr_err("%s '%s': %s. It takes an extended regular expression.\n", option, pattern, message);
	return -1;
}
