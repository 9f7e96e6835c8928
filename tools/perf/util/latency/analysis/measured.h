/* SPDX-License-Identifier: GPL-2.0 */
/* What spans and diff keep of each span, and its figures by name. */
#ifndef __PERF_LATENCY_ANALYSIS_MEASURED_H
#define __PERF_LATENCY_ANALYSIS_MEASURED_H

#include "util/latency/model/model.h"
#include "util/latency/model/span.h"

/**
 * struct measurement - one span, without its text
 * @start: its start
 * @end: its end
 * @blocked_ns: how long its thread slept, if @is_split
 * @runnable_ns: how long its thread waited for a CPU, likewise
 * @thread: NULL if that is not known
 * @resolution_ns: how far the length may be off
 * @name: the number of its name
 * @is_global: it belongs to all threads, and to none in particular
 * @is_split: the state of its thread is known throughout, or all but for the ends of sums
 * @is_coarse: its place is too uncertain to say which samples are its own
 * @batch: for diff; at first -1
 */
struct measurement {
	s64 start, end;
	u64 blocked_ns, runnable_ns;
	const struct model_thread *thread;
	u64 resolution_ns;
	u32 name;
	bool is_global, is_split, is_coarse;
	s8 batch;
};

/* Those of one recording, or some of them. It starts as all zeroes. */
struct measured {
	struct measurement *at;
	size_t nr;
};

/* Without @model, it gets no thread. Returns 0 or -ENOMEM. */
int measured__add(struct measured *measured, struct model *model, const struct span *span,
		  u32 name);
/* Both then go by time; of two that start together, the outer one comes first. */
void measured__sort_by_name(struct measured *measured);
void measured__sort_by_thread(struct measured *measured);
/* Step from @group, which starts as all zeroes, to the spans of @name. Names must rise. */
void measured__next_group(const struct measured *all, u32 name, struct measured *group);

static inline u64 measurement__ns(const struct measurement *measurement)
{
	return measurement->end - measurement->start;
}

/* Each quantile is the length of a span: the shortest that so many do not exceed. */
struct span_summary {
	const char *name;
	u64 nr;
	u64 median_ns, p99_ns, max_ns, total_ns;
};

/* Of the spans of @nr_groups groups together. Returns 0 or -ENOMEM. */
int span_summary__of(struct span_summary *summary, const struct measured *groups, int nr_groups);
/* One for each of @names, the most time first. Free the result. NULL: out of memory. */
struct span_summary *measured__summarise(const struct measured *measured,
					 const struct names *names);

#endif /* __PERF_LATENCY_ANALYSIS_MEASURED_H */
