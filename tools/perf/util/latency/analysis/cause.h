/* SPDX-License-Identifier: GPL-2.0 */
/* The root cause of a stretch of time: what most of its critical path was spent on. */
#ifndef __PERF_LATENCY_ANALYSIS_CAUSE_H
#define __PERF_LATENCY_ANALYSIS_CAUSE_H

#include "path.h"
#include "rules.h"

#define CAUSE_HOPS	8
#define CAUSE_RIVALS	3

/* A thread on the way from the request to the root, and where it waited. */
struct link {
	const struct model_thread *thread;
	/* NULL if that is not known. */
	const char *function;
};

/* A thread that had the CPU, used up the quota or waited for a disk too, for @ns. */
struct rival {
	const struct model_thread *thread;
	const char *function;
	u64 ns;
};

/**
 * struct cause - a root cause
 * @kind: what was being done; STEP_UNKNOWN if the unknown time could change the answer
 * @thread: who did most of it
 * @nr_threads: how many threads of its process did it
 * @function: where, or NULL
 * @stack: one stack with that function, or NULL
 * @ns: how much of the path that is
 * @caller: if @function has under three quarters of the work, its innermost caller that has more
 * @caller_ns: how much of the path that one has
 * @unknown_ns: how much of the path is not known
 * @start: the start of the steps of @thread that make it up
 * @end: their end
 * @is_own: @thread is the one that the path starts from, and no wait was followed
 * @is_summed: it is made of runs or waits that are known only in sum
 * @waker: if those are waits for a thread, that thread; else NULL
 * @rule: what that is called, or NULL
 * @links: the threads that waited, from the start of the path on, without fellow victims
 * @nr_links: how many there are
 * @nr_passed: how many more were passed over
 * @quota: the cgroup whose quota kept @thread from running, or NULL
 * @rivals: for STEP_RUNNABLE and STEP_DISK, the largest first
 * @nr_rivals: how many there are
 * @has_summed_rivals: threads may have had the CPU whose runs are known only in sum
 */
struct cause {
	enum step_kind kind;
	const struct model_thread *thread;
	size_t nr_threads;
	const char *function, *caller;
	const struct stack *stack;
	u64 ns, caller_ns, unknown_ns;
	s64 start, end;
	bool is_own, is_summed;
	const struct model_thread *waker;
	const struct rule *rule;
	struct link links[CAUSE_HOPS];
	size_t nr_links, nr_passed;
	const struct quota *quota;
	struct rival rivals[CAUSE_RIVALS];
	size_t nr_rivals;
	bool has_summed_rivals;
};

/* Each returns 0 or -ENOMEM. This one wants the stacks of the path. */
int cause__find(struct cause *cause, struct model *model, const struct path *path);
/* Set only @kind, @thread, @ns, @start, @end and @is_own, which takes no stacks. */
int cause__sketch(struct cause *cause, const struct path *path);

/* Is this step of STEP_RUNNABLE a wait for its cgroup's quota? */
bool step__is_throttled(const struct step *step);

/* Private to cause.c: fill in @quota and @rivals, from the @nr steps of the cause's thread. */
int cause__find_rivals(struct cause *cause, struct model *model, const struct step **steps,
		       size_t nr);

#endif /* __PERF_LATENCY_ANALYSIS_CAUSE_H */
