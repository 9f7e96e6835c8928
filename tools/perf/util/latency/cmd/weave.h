/* SPDX-License-Identifier: GPL-2.0 */
/* perf script --events: the lines of logs, between the samples. */
#ifndef __PERF_LATENCY_CMD_WEAVE_H
#define __PERF_LATENCY_CMD_WEAVE_H

#include "util/latency/input/options.h"

struct clock_view;
struct perf_time_interval;
struct timelines;
struct weave_strand;

/* All zero has no logs, and does nothing. */
struct event_weave {
	struct event_logs logs;

	struct clock_view *view;
	struct perf_time_interval *ranges;
	int nr_ranges;
	struct timelines *timelines;
	/* One for each log, once open. */
	struct weave_strand *strands;
};

/* Each returns 0, or -1 after a message. */

/* @view is open. Only lines inside its --time and inside @ranges are printed. */
int event_weave__open(struct event_weave *weave, struct clock_view *view,
		      struct perf_time_interval *ranges, int nr_ranges);

int __event_weave__print_before(struct event_weave *weave, s64 time);

/* Print the lines that come before a record with this @time. */
static inline int event_weave__print_before(struct event_weave *weave, u64 time)
{
	return weave->strands && (s64)time > 0 ? __event_weave__print_before(weave, time) : 0;
}

int event_weave__print_rest(struct event_weave *weave);
void event_weave__close(struct event_weave *weave);

#endif /* __PERF_LATENCY_CMD_WEAVE_H */
