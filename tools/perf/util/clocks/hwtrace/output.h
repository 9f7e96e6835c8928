/* SPDX-License-Identifier: GPL-2.0 */
/* Showing times that hardware took: on the clock of -k, with their bound, or as unknown. */
#ifndef __PERF_CLOCKS_TRACE_OUTPUT_H
#define __PERF_CLOCKS_TRACE_OUTPUT_H

#include <linux/time64.h>
#include <clocks/payload.h>

#include "../../sample.h"
#include "../../session.h"
#include "trace.h"

/* Before clock_view__open(): if a trace was recorded with -k, that is the clock of @view. */
void clock_trace__default_clock(struct perf_session *session, struct clock_view *view);
/*
 * The same for a tool that prints, with the text of its --time. With a NULL
 * @view the times stay as they are. Returns 0 or -ENOMEM.
 */
int clock_trace__attach(struct perf_session *session, struct clock_view *view,
			const char *time_str);
/* For a file that tells of its clock only later. Returns 0, or less after a message. */
int clock_trace__choose_clock(struct perf_session *session);

/* Call for each record of a pipe, once the recording has seen it. Returns 0 or less. */
static inline int clock_trace__observe(struct perf_session *session, const union perf_event *event)
{
	return event->header.type == PERF_RECORD_EVENT_UPDATE ? clock_trace__choose_clock(session) :
								0;
}

void clock_trace__settle(struct perf_session *session, struct perf_sample *sample);
bool clock_trace__leave_out(struct perf_session *session);

/* Call before a sample goes to the tool. False if it is to be left out. */
static inline bool clock_trace__admit(struct perf_session *session, struct perf_sample *sample)
{
	if (clock_payload__flags(sample->clocks) &
	    (PERF_CLOCKS_FLAG_EARLIER | PERF_CLOCKS_FLAG_UNCONVERTED))
		clock_trace__settle(session, sample);
	return sample->time || !clock_trace__leave_out(session);
}

/* Would the bare time of @sample mislead? @is_bare: nothing else would add its bound. */
static inline bool clock_trace__is_doubtful(const struct perf_sample *sample, bool is_bare)
{
	return !sample->time || (is_bare && sample->time_bound > NSEC_PER_MSEC);
}

/* "?", or the time of @sample with its bound. Returns @buf, of CLOCK_VIEW_TEXT_MAX bytes. */
char *clock_trace__doubtful_time(const struct perf_sample *sample, bool nanoseconds, char *buf);

/* At the end of the records: say what the times lack. */
void clock_trace__warn(const struct perf_session *session);

#endif /* __PERF_CLOCKS_TRACE_OUTPUT_H */
