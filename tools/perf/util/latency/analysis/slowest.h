/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of perf clocks slowest: the slowest requests, each beside an ordinary one. */
#ifndef __PERF_LATENCY_ANALYSIS_SLOWEST_H
#define __PERF_LATENCY_ANALYSIS_SLOWEST_H

#include "verdict.h"

/* A slow request, or a long wait where there is no log. */
struct finding {
	struct verdict verdict;
	/* How many others the same stall held up, which have no finding of their own. */
	u64 nr_held_up;
	/* What an ordinary request has where @verdict has its function_ns, if they compare. */
	bool has_ordinary;
	u64 ordinary_ns;
};

/* How much of the slow requests' time above an ordinary one's has one cause. */
struct tail_cause {
	struct cause cause;
	bool is_foreign;
	u64 ns, nr_requests;
};

/* The requests of one name that took over twice as long as an ordinary one. */
struct tail {
	const char *name;
	u64 nr_requests, nr_slow, ordinary_ns, excess_ns;
	/* The largest first. */
	struct tail_cause *causes;
	size_t nr_causes;
};

struct slowest_options {
	size_t nr_wanted;
	/* List every request, also if the same stall has been listed. */
	bool lists_each;
	/* Follow no wait to its cause. Every request is then listed. */
	bool has_no_chain;
	/* Add up the slow tail instead. */
	bool sums_up;
	/* Without requests, explain the longest waits of this time. */
	s64 first, last;
};

/**
 * struct slowest - the answer
 * @model: the recording
 * @requests: what was kept of the logs; NULL if there is none
 * @options: what is asked
 * @nr_requests: how many were chosen
 * @findings: slowest first
 * @nr_findings: how many there are
 * @ordinary: the sum over the middle half, by duration, of an even sample of the requests
 * @nr_ordinary: how many those are
 * @ordinary_name: their name, if they were chosen among the spans of one
 * @tails: with @options.sums_up, the most time first
 * @nr_tails: how many there are
 * @tail_is_cut: there were more slow requests than were kept
 * @waits: the longest waits, as stand-ins for requests
 * @notes: a mask of enum note
 */
struct slowest {
	struct model *model;
	const struct requests *requests;
	struct slowest_options options;

	u64 nr_requests;
	struct finding *findings;
	size_t nr_findings;
	struct profile ordinary;
	size_t nr_ordinary;
	const char *ordinary_name;
	struct tail *tails;
	size_t nr_tails;
	bool tail_is_cut;
	struct requests *waits;
	u32 notes;
};

/* NULL: out of memory. */
struct slowest *slowest__new(struct model *model, const struct requests *requests,
			     struct slowest_options options);
void slowest__delete(struct slowest *slowest);
/* For model__analyse(): work out the answer anew. Returns 0 or -ENOMEM. */
int slowest__analyse(void *slowest);
/* After the analysis: set what an ordinary request has beside any @finding of its log. */
void slowest__compare(const struct slowest *slowest, struct finding *finding);

/* Private to slowest.c. */
int slowest__sum_up(struct slowest *slowest);

/* The mean time of an ordinary request in @state. There must be one. */
static inline u64 slowest__ordinary_ns(const struct slowest *slowest, enum thread_state state)
{
	return slowest->ordinary.ns[state] / slowest->nr_ordinary;
}

#endif /* __PERF_LATENCY_ANALYSIS_SLOWEST_H */
