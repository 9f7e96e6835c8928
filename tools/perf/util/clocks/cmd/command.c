// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>

#include "../../debug.h"
#include "../../header.h"
#include "../../session.h"
#include "command.h"

int clock_input__open(struct clock_input *input)
{
	struct perf_session *session;

	perf_tool__init(&input->tool, /*ordered_events=*/true);
	input->tool.attr = perf_event__process_attr;
	input->tool.event_update = perf_event__process_event_update;
	input->tool.feature = perf_event__process_feature;
#ifdef HAVE_LIBTRACEEVENT
	input->tool.tracing_data = perf_event__process_tracing_data;
#endif
	input->tool.ordering_requires_timestamps = true;

	session = clock_session__open(&input->data, &input->tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	input->session = session;
	input->recording = perf_session__clocks(session);
	if (!input->recording) {
		pr_err("%s: out of memory.\n", input->data.path);
		return -1;
	}
	return 0;
}

int clock_input__load(struct clock_input *input)
{
	int err = clock_input__open(input);

	if (err)
		return err;

	/* What came before a failure can still be trusted. */
	input->tool.no_warn = true;
	if (clock_recording__is_stream(input->recording) &&
	    perf_session__process_events(input->session))
		pr_warning("%s: the stream is cut short or damaged.\n", input->data.path ?: "-");

	if (input->view.reference)
		return clock_recording__add_references(input->recording, input->view.reference);
	return 0;
}

void clock_input__close(struct clock_input *input)
{
	clock_session__close(input->session);
	input->session = NULL;
}
