/* SPDX-License-Identifier: GPL-2.0 */
/* The spans of one recording, from its markers and its logs. */
#ifndef __PERF_LATENCY_ANALYSIS_RUN_H
#define __PERF_LATENCY_ANALYSIS_RUN_H

#include "util/latency/input/options.h"
#include "util/latency/input/pass.h"
#include "util/latency/input/timeline.h"
#include "util/clocks/view.h"
#include "name.h"

/**
 * struct span - one span, in the times of samples
 * @start: its start
 * @end: its end
 * @blocked_ns: how long its thread slept, if @is_split
 * @runnable_ns: how long its thread waited for a CPU, likewise
 * @thread: NULL if that is not known
 * @resolution_ns: how far the length may be off
 * @name: a number in struct span_names
 * @is_global: it belongs to all threads, and to none in particular
 * @is_split: the state of its thread is known throughout
 * @is_coarse: its place is too uncertain to say which samples are its own
 * @batch: for the caller; at first -1
 */
struct span {
	s64 start, end;
	u64 blocked_ns, runnable_ns;
	struct timeline *thread;
	u64 resolution_ns;
	u32 name;
	bool is_global, is_split, is_coarse;
	s8 batch;
};

/* Set the first four, and leave the rest zero. The run owns @logs. */
struct span_run {
	const char *path;
	struct event_logs logs;
	struct clock_view view;
	bool needs_threads;

	struct event_pass pass;
	/* Only with @needs_threads. */
	struct timelines *timelines;
	struct span *spans;
	size_t nr;
};

/* Leaves the spans in order of name, then of time. Returns 0, or -1 after a message. */
int span_run__read(struct span_run *run, struct span_names *names);
void span_run__exit(struct span_run *run);

/* Put them in order of thread, then of time; of two that start together, the outer first. */
void span_run__sort_by_thread(struct span_run *run);

/* Spans of one name. */
struct span_group {
	struct span *spans;
	size_t nr;
};

/* Step from @group, which starts as all zero, to the spans of @name. Names must rise. */
void span_run__advance(const struct span_run *run, u32 name, struct span_group *group);

static inline u64 span__ns(const struct span *span)
{
	return span->end - span->start;
}

#endif /* __PERF_LATENCY_ANALYSIS_RUN_H */
