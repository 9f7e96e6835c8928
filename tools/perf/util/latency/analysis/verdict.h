/* SPDX-License-Identifier: GPL-2.0 */
/* Why one request was slow: what its own thread did, and the root cause behind that. */
#ifndef __PERF_LATENCY_ANALYSIS_VERDICT_H
#define __PERF_LATENCY_ANALYSIS_VERDICT_H

#include "cause.h"
#include "profile.h"
#include "requests.h"

/* What limits an answer. */
enum note {
	NOTE_NO_SWITCHES,
	NOTE_NO_CPU_SAMPLES,
	NOTE_NO_BLOCKED_STACKS,
	NOTE_NO_WAKERS,
	NOTE_NO_ORDINARY,
	NOTE_ORDINARY_COARSE,
	NOTE_ORDINARY_SUMMED,
	NOTE_REBUILT,
	NOTE_NOT_RECORDED,
	NOTE_NO_THREAD,
	NOTE_SEVERAL_THREADS,
	NOTE_GLOBAL,
	NOTE_OTHER_NAME,
	NOTE_OFF_CPU,
	NOTE_WAKER_UNSEEN,
	NOTE_COARSE,
	NOTE_FEW_SAMPLES,
	NOTE_IN_KERNEL,
	NOTE_PARTLY_RECORDED,
	NOTE_LOST,
	NOTE_SUMMED,
	NOTE_GOROUTINES,
	NOTE_SHARED_LOOP,
	NOTE_JVM_NAMES,
	NOTE_NODE_NAMES,
	NOTE_PYTHON_NAMES,
	NOTE_NR,
};

/**
 * struct verdict - the answer for one request
 * @request: the request
 * @ns: the time of its thread in each state; the sum is its length
 * @foreign: the part of that which was another request's
 * @profile: the rest
 * @is_foreign: most of it was another request's; @state and @function then say nothing
 * @state: the state with the most time; STATE_UNKNOWN if the unknown time could change that
 * @function: the function with most of it, or NULL, likewise
 * @function_ns: the time in it; for STATE_RUNNABLE, the time spent waiting for a CPU
 * @nr_samples: the samples in it, unless it is blocked
 * @cause: the root cause
 * @may_be_others: the cause is what its thread did, which need not be this request's work
 * @notes: a mask of enum note
 */
struct verdict {
	const struct kept_span *request;
	u64 ns[STATE_NR];
	struct foreign_work foreign;
	struct profile profile;
	bool is_foreign;
	enum thread_state state;
	const char *function;
	u64 function_ns, nr_samples;
	struct cause cause;
	bool may_be_others;
	u32 notes;
};

/*
 * Judge @request, and want the stacks that it takes. @requests has its neighbours, and may be
 * NULL. Without @follows_waits it gets no root cause. Returns 0 or -ENOMEM.
 * Call verdict__exit() in either case.
 */
int verdict__make(struct verdict *verdict, struct model *model, const struct requests *requests,
		  const struct kept_span *request, bool follows_waits);
void verdict__exit(struct verdict *verdict);

/* The mask of enum note that holds for all of a recording. */
u32 model__notes(const struct model *model);

/* Is its place sure enough to say what happened in it? */
static inline bool span__can_be_judged(const struct span *span)
{
	return span->bound <= span__ns(span) / 2;
}

#endif /* __PERF_LATENCY_ANALYSIS_VERDICT_H */
