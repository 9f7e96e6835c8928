/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why the slowest requests of a log were slow. The steps, in order: choose the
 * requests, find their threads, collect their stacks, judge, print.
 */
#ifndef __PERF_LATENCY_ANALYSIS_STUDY_H
#define __PERF_LATENCY_ANALYSIS_STUDY_H

#include <regex.h>
#include <linux/bits.h>

#include "util/latency/input/stack.h"
#include "util/latency/input/stream.h"
#include "util/latency/input/timeline.h"

/* Where one request, or several, spent the time. */
struct request_profile {
	u64 ns[STATE_NR];
	struct stack_tally running, blocked;
};

/* What limits an answer. */
enum study_note {
	NOTE_NO_SWITCHES,
	NOTE_NO_CPU_SAMPLES,
	NOTE_NO_BLOCKED_STACKS,
	NOTE_NO_WAKERS,
	NOTE_NO_ORDINARY,
	NOTE_ORDINARY_COARSE,
	NOTE_NOT_RECORDED,
	NOTE_NO_THREAD,
	NOTE_GLOBAL,
	NOTE_OTHER_NAME,
	NOTE_THREAD_GUESSED,
	NOTE_OFF_CPU,
	NOTE_WAKER_UNSEEN,
	NOTE_COARSE,
	NOTE_FEW_SAMPLES,
	NOTE_PARTLY_RECORDED,
	NOTE_LOST,
	NOTE_NR,
};

struct request {
	const char *path;
	/* It owns its text. */
	struct log_event event;

	/* NULL if not known. */
	struct timeline *thread;
	bool thread_is_inferred;
	struct request *next_on_thread;

	struct request_profile *profile;
	/* The stack of the wait that its thread is in. */
	struct stack_count *waiting_in;

	/* The verdict: STATE_UNKNOWN and NULL where there is none. */
	enum run_state state;
	const char *function;
	/* Time in @function, for this and for an ordinary request; from samples unless blocked. */
	u64 function_ns, ordinary_function_ns;
	u64 function_samples;
	/* A mask of enum study_note. */
	u32 notes;
};

struct study {
	/* Set these, and leave the rest zero. */
	struct event_pass *pass;
	unsigned int nr_wanted;
	int stack_depth;
	/* Only entries that match are requests; NULL: all. */
	const regex_t *regex;

	struct timelines *timelines;
	/* The lines inside the recording that have a duration. */
	u64 nr_requests;
	/* Slowest first. */
	struct request *slow;
	size_t nr_slow;
	/* The middle half, by duration, of an even sample of all requests. */
	struct request *ordinary;
	size_t nr_ordinary;
	/* If they were chosen among the spans of one name. */
	char *ordinary_name;
	/* The sum over those whose thread is known throughout. */
	struct request_profile ordinary_profile;
	size_t nr_profiled;
	u32 notes;
};

/* Each returns 0, or -1 after a message. */
int study__choose(struct study *study, const struct event_logs *logs);
int study__find_threads(struct study *study);
int study__collect_stacks(struct study *study);
void study__judge(struct study *study);
void study__exit(struct study *study);

void study__print_text(const struct study *study);
void study__print_json(const struct study *study);

const char *run_state__name(enum run_state state);
/* A word for programs, and for people a sentence that says what to change. */
const char *study_note__name(enum study_note note);
const char *study_note__text(enum study_note note);

static inline u64 request__duration_ns(const struct request *request)
{
	return request->event.end - request->event.start;
}

static inline bool request__has_ordinary(const struct request *request, const struct study *study)
{
	return study->nr_profiled && !(request->notes & BIT(NOTE_OTHER_NAME));
}

/* The mean time of an ordinary request in @state. There must be one. */
static inline u64 study__ordinary_ns(const struct study *study, enum run_state state)
{
	return study->ordinary_profile.ns[state] / study->nr_profiled;
}

#endif /* __PERF_LATENCY_ANALYSIS_STUDY_H */
