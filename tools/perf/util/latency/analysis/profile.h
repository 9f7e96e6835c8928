/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a thread's time went. Blocked time is exact, and so is its place, unless the waits were
 * summed. A sample stands for its period and no more, so running time that no sample stands for
 * belongs to no function.
 */
#ifndef __PERF_LATENCY_ANALYSIS_PROFILE_H
#define __PERF_LATENCY_ANALYSIS_PROFILE_H

#include "util/latency/model/model.h"
#include "tally.h"

/* What running time without samples is called where the kernel could not be sampled. */
extern const char function_in_kernel[];

/**
 * struct profile - a profile; it starts as all zeroes
 * @ns: the time in each state
 * @stacks: by shown stack, for STATE_RUNNING and STATE_BLOCKED. A wait that has a waker but no
 *	stack has the key NULL. The parts of a wait are its wakers, and their examples are wakes.
 * @functions: by function, likewise. The examples are whole stacks.
 * @unsampled_ns: the running time without samples, if that is more than the chance of sampling
 */
struct profile {
	u64 ns[STATE_NR], unsampled_ns;
	struct tally stacks[STATE_BLOCKED + 1], functions[STATE_BLOCKED + 1];
};

/* Add the time of @thread from @start to @end, and want its stacks. Returns 0 or -ENOMEM. */
int profile__add(struct profile *profile, struct model *model, const struct model_thread *thread,
		 s64 start, s64 end);
/* Call this after the last addition. It sorts the tallies. Returns 0 or -ENOMEM. */
int profile__finish(struct profile *profile, const struct model *model);
void profile__exit(struct profile *profile);

/* The time in @function. Samples that stand for more than the running time are scaled down. */
u64 profile__function_ns(const struct profile *profile, enum thread_state state,
			 const char *function);
/*
 * The function with the most time in @state. It is NULL if there is none, or if another could
 * have more, given @unknown_ns and the waits that have no stack.
 */
const struct share *profile__top(const struct profile *profile, enum thread_state state,
				 u64 unknown_ns);

/* Call @visit for each stack of @thread from @start to @end, and stop at a result other than 0. */
typedef int (*stack_visitor)(void *context, enum thread_state state, const struct stack *stack,
			     u64 ns, const struct wake *wake);

int model__visit_stacks(struct model *model, const struct model_thread *thread, s64 start,
			s64 end, stack_visitor visit, void *context);

#endif /* __PERF_LATENCY_ANALYSIS_PROFILE_H */
