/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of a recording was doing, at any time. All times are those of samples. */
#ifndef __PERF_LATENCY_INPUT_TIMELINE_H
#define __PERF_LATENCY_INPUT_TIMELINE_H

#include <clocks/clock.h>

#include "util/latency/model/ids.h"

struct perf_session;

enum run_state { STATE_RUNNING, STATE_BLOCKED, STATE_RUNNABLE, STATE_UNKNOWN, STATE_NR };

/* From @time up to the next turn, the thread is in @state. */
struct turn {
	s64 time;
	enum run_state state;
	/* Where it was switched in, for STATE_RUNNING; NO_CPU if that is not known. */
	u32 cpu;
};

#define NO_CPU	((u32)-1)

struct timeline {
	s32 pid, tid;
	char comm[16];
	/* The inode of its pid namespace if that is a container's, else 0. */
	u64 pid_namespace;
	/* The first and the last time it was seen on a CPU; 0 if never. */
	s64 first_seen, last_seen;
	/* When it was last woken while still on its CPU. */
	s64 early_wake;
	struct turn *turns;
	size_t nr_turns;
	/* The threads of a process, in a list that starts at its leader. */
	struct timeline *sibling;
	/* For the caller. */
	void *priv;
};

/* Records are missing from @first to @last. */
struct timeline_gap {
	s64 first, last;
	/* The least @first of this gap and all later ones. */
	s64 earliest;
	/* Whose ring was full. Gaps with a CPU are in the order of their ends. */
	u32 cpu;
};

struct timelines {
	/* Tracepoints number threads in the initial pid namespace, wherever perf runs. */
	struct hashmap by_tid, by_traced_tid;
	/* Several containers may have the same id. */
	struct hashmap by_inner_tid;
	/* When a thread was first seen, and the end of the recording; 0 if never. */
	s64 first, last;
	struct timeline_gap *gaps;
	size_t nr_gaps;
	bool has_switches, has_wakings, has_switch_samples, has_cpu_samples;
};

/* Read the file of @session once more. NULL after a message. */
struct timelines *timelines__load(struct perf_session *session);
/* Likewise, but leave *@timelines NULL if no id needs mapping. Returns 0 or -1. */
int timelines__load_for_ids(struct perf_session *session, struct timelines **timelines);
void timelines__delete(struct timelines *timelines);

struct timeline *timelines__find(const struct timelines *timelines, s32 tid);
struct timeline *timelines__find_traced(const struct timelines *timelines, s32 traced_tid);
bool timelines__has_gap(const struct timelines *timelines, s64 first, s64 last);

/**
 * timelines__identify - which thread does a log mean by an id?
 * @timelines:	the threads
 * @id:		in the recorder's pid namespace or in a container's
 * @is_process:	any thread of that process may have written the line
 * @time:	when it was written
 * @pid_namespace: where the log's last id was found; updated
 *
 * Of several with that id, it is the one that was on a CPU nearest to @time.
 *
 * Return: the thread, or NULL if there is none.
 */
const struct timeline *timelines__identify(const struct timelines *timelines, s32 id,
					   bool is_process, struct clock_time time,
					   u64 *pid_namespace);

/* The number of the turns that start before @time. */
size_t timeline__turns_before(const struct timeline *timeline, s64 time);
/* The turn that starts when the thread leaves its CPU after a ROLE_SWITCH sample at @time. */
size_t timeline__turn_after_switch(const struct timeline *timeline, s64 time);
/* How much of turn @index lies from @first to @last. */
s64 timeline__overlap(const struct timeline *timeline, size_t index, s64 first, s64 last);
/* Add to @ns the time from @first to @last in each state. */
void timeline__split(const struct timeline *timeline, s64 first, s64 last, u64 ns[STATE_NR]);
/* How far the bound of @time is from the thread's nearest time in @state; far if none is near. */
u64 timeline__distance(const struct timeline *timeline, enum run_state state,
		       struct clock_time time);
/* The least shift, up to @bound, that has the thread running at @first and at @last; or 0. */
s64 timeline__fit(const struct timeline *timeline, s64 first, s64 last, u64 bound);

#define TIMELINE_FAR	((u64)CLOCK_TIME_MAX)

#endif /* __PERF_LATENCY_INPUT_TIMELINE_H */
