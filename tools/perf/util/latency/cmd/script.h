/* SPDX-License-Identifier: GPL-2.0 */
/* perf script --events: the lines of logs, between the samples. */
#ifndef __PERF_LATENCY_CMD_SCRIPT_H
#define __PERF_LATENCY_CMD_SCRIPT_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct clock_view;
struct perf_time_interval;

#ifdef HAVE_LATENCY_SUPPORT

#include "util/latency/input/options.h"

/* All zeroes has no logs, and does nothing. */
struct script_events {
	struct event_logs logs;

	struct clock_view *view;
	struct perf_time_interval *ranges;
	int nr_ranges;
	struct model *model;
	/* One for each log, once it is open. */
	struct script_log *open;
};

/* This brings its own comma. */
#define OPT_SCRIPT_EVENTS(events)								\
	OPT_EVENTS(&(events)->logs, "print this log's lines, or 'markers', between the samples"),

/* Each returns 0, or -1 after a message. */

/*
 * @view is open. Only lines inside its --time and inside @ranges are printed. With @is_plain
 * false, perf script has options that leave no place for lines.
 */
int script_events__open(struct script_events *events, struct clock_view *view,
			struct perf_time_interval *ranges, int nr_ranges, bool is_plain);
/* Print the lines that come before a record with this @time; with INT64_MAX, all the rest. */
int script_events__print_before(struct script_events *events, u64 time);
void script_events__close(struct script_events *events);

#else

struct script_events {
};

#define OPT_SCRIPT_EVENTS(events)

static inline int script_events__open(struct script_events *events __maybe_unused,
				      struct clock_view *view __maybe_unused,
				      struct perf_time_interval *ranges __maybe_unused,
				      int nr_ranges __maybe_unused, bool is_plain __maybe_unused)
{
	return 0;
}

static inline int script_events__print_before(struct script_events *events __maybe_unused,
					      u64 time __maybe_unused)
{
	return 0;
}

static inline void script_events__close(struct script_events *events __maybe_unused)
{
}

#endif

#endif /* __PERF_LATENCY_CMD_SCRIPT_H */
