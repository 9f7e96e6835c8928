/* SPDX-License-Identifier: GPL-2.0 */
/* The thread of a span, and how that is known. Every command asks here. */
#ifndef __PERF_LATENCY_ANALYSIS_OWNER_H
#define __PERF_LATENCY_ANALYSIS_OWNER_H

#include "util/latency/model/model.h"
#include "util/latency/model/span.h"

#define OWNER_CANDIDATES	8

enum owner_basis {
	/* The line has its id, or that of a process with one thread. */
	OWNER_NAMED,
	/* The line has its name. */
	OWNER_BY_NAME,
	/* It alone fits the times of the span, or it wrote the line. */
	OWNER_INFERRED,
	/* The span belongs to all threads. This is the main command that ran inside it, if any. */
	OWNER_COMMAND,
	/* The rest have no thread. */
	OWNER_SEVERAL,
	OWNER_NONE,
	/* The line has an id, which the recording does not have. */
	OWNER_NOT_RECORDED,
	OWNER_NR,
};

/**
 * struct owner - whose time a span is, and which time
 * @thread: NULL if that is not known
 * @basis: how it is known, or why not
 * @start: the start of the span, moved within its bound to where the thread was on a CPU
 * @end: its end, moved as far
 * @bound: how far these two may be off
 * @candidates: with OWNER_SEVERAL, the first of the threads that fit
 * @nr_candidates: how many of them are in @candidates
 * @has_more_candidates: more threads fit than are listed
 */
struct owner {
	const struct model_thread *thread;
	enum owner_basis basis;
	s64 start, end;
	u64 bound;
	const struct model_thread *candidates[OWNER_CANDIDATES];
	size_t nr_candidates;
	bool has_more_candidates;
};

/* Returns 0 or -ENOMEM. */
int owner__find(struct owner *owner, struct model *model, const struct span *span);
/* Add to @ns the time of the span in each state. The sum is its length. */
void owner__split(const struct owner *owner, u64 ns[STATE_NR]);
/* Was @thread on a CPU at @time of @span, as it must be to read the clock there? */
bool owner__ran_at(const struct model_thread *thread, const struct span *span, s64 time);

#endif /* __PERF_LATENCY_ANALYSIS_OWNER_H */
