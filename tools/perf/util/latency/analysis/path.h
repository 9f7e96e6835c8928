/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The critical path of a stretch of one thread. Each wait that another thread ended is replaced
 * by what that thread did meanwhile, and so on. It wants only the few stacks that tell a convoy
 * from a chain of locks.
 */
#ifndef __PERF_LATENCY_ANALYSIS_PATH_H
#define __PERF_LATENCY_ANALYSIS_PATH_H

#include "profile.h"

/* What the thread at the end of a chain did. */
enum step_kind {
	STEP_RUNNING,
	STEP_RUNNABLE,
	/* It was blocked, until one of these woke it. */
	STEP_TIMER,
	STEP_DISK,
	STEP_NETWORK,
	STEP_INTERRUPT,
	/* It was blocked, and the wake-up was not recorded, or was too soon to be followed. */
	STEP_BLOCKED,
	/* The recording has only its wake-ups. */
	STEP_OUTSIDE,
	/* It waited in an event loop, until something that may be another request's. */
	STEP_EVENTS,
	STEP_UNKNOWN,
	STEP_NR,
};

/* @thread was in @wait, which ended a wait of the hop before. Hop 0 is the start, and is empty. */
struct hop {
	const struct model_thread *thread;
	/* NULL if the thread was not forked yet. */
	const struct slice *wait;
	size_t before;
};

/*
 * From @start to @end, @thread was in @slice, and held up the thread of @hop.
 *
 * The steps that come from a summed slice have the right lengths, in an order that is made up.
 * Their time lies somewhere from @summed_start to @summed_end, which are 0 for other steps.
 * The @slice of such a wait is the one that was sampled, if any was.
 */
struct step {
	s64 start, end;
	enum step_kind kind;
	const struct model_thread *thread;
	const struct slice *slice;
	size_t hop;
	s64 summed_start, summed_end;
};

/* A path starts with only @model set. */
struct path {
	struct model *model;
	struct step *steps;
	size_t nr_steps;
	struct hop *hops;
	size_t nr_hops;
};

/* Add steps that cover the time from @start to @end once, latest first. Returns 0 or -ENOMEM. */
int path__walk(struct path *path, const struct model_thread *thread, s64 start, s64 end);
void path__exit(struct path *path);

/* Like model__visit_stacks(), for the samples of a running step or the stack of a blocked one. */
int step__visit_stacks(const struct step *step, struct model *model, stack_visitor visit,
		       void *context);

/* When the wait began of which @wait is the last try. It looks back no further than @start. */
s64 path__start_of_retries(const struct slice *wait, s64 start);

#endif /* __PERF_LATENCY_ANALYSIS_PATH_H */
