/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that is known of one recording. Every latency command works on this, so they cannot
 * disagree. Times are those of samples, unless their name says otherwise.
 */
#ifndef __PERF_LATENCY_MODEL_MODEL_H
#define __PERF_LATENCY_MODEL_MODEL_H

#include "util/hashmap.h"
#include "names.h"
#include "stack.h"
#include "thread.h"
#include "wall.h"

enum gap_kind {
	/* A ring was full, or was overwritten. */
	GAP_LOST,
	/* The file ends, and does not show that it has all records of that CPU. */
	GAP_NOT_TAKEN,
};

/* Records of @cpu may be missing from @start to @end. With NO_CPU, those of any CPU. */
struct gap {
	s64 start, end;
	u16 cpu;
	enum gap_kind kind;
};

/* In order of time, and none overlaps another. */
struct gaps {
	struct gap *at;
	size_t nr;
};

/* From @start to @end, a cgroup's CPUs were throttled for @ns in all. */
struct throttle {
	s64 start, end;
	u64 ns;
};

/* A cgroup that may use @quota_ns of CPU time in each @period_ns. */
struct quota {
	const char *path;
	u64 quota_ns, period_ns;
	/* In order of time. */
	struct throttle *throttles;
	size_t nr_throttles;
	const struct model_thread **threads;
	size_t nr_threads;
};

struct model {
	/* The first time that a thread was seen, and the last record; 0 if there is none. */
	s64 first, last;
	const char *host;

	struct model_thread **threads;
	size_t nr_threads;
	/* The latest thread with each id. */
	struct hashmap by_tid;
	/* Every thread with each id inside a container, and with each name. */
	struct hashmap by_inner_tid, by_name;

	struct wake *wakes;
	/* The gaps of all CPUs together; and those of GAP_LOST alone. */
	struct gaps gaps, losses;
	struct quota **quotas;
	size_t nr_quotas;
	struct wall wall;

	struct names *names;
	struct stacks *stacks;
	/* A program whose symbols are missing because it was rebuilt since, or NULL. */
	const char *rebuilt_file;

	/* What was recorded. */
	bool has_switches, has_wakes, has_wait_stacks, has_cpu_samples;
	/* The most CPU time that one sample stands for. */
	u64 period_ns;
	/* The schedule has every thread of the machine. */
	bool has_all_threads;
	/* A thread that was asked for has summed slices. */
	bool has_sums;
	/* No CPU sample was taken in the kernel. */
	bool excludes_kernel;

	/* Private to runs.c. */
	struct run_index *runs;
};

/* @stack_depth frames of user space are shown of each stack. NULL: out of memory. */
struct model *model__new(int stack_depth);
void model__delete(struct model *model);

/* One of the model's names. NULL: out of memory. */
const char *model__name(struct model *model, const char *text);

/* The thread that had @tid at @time, or the first that got it later. NULL if none did. */
struct model_thread *model__thread(const struct model *model, s32 tid, s64 time);

/**
 * model__identify - which thread does a log mean by an id?
 * @model:	the recording
 * @id:		in the recorder's pid namespace, or in a container's
 * @is_process:	any thread of that process may have written the line
 * @time:	when it was written
 * @pid_namespace: where the log's last id was found; it is updated
 *
 * Of several threads with that id, it is the one that was on a CPU nearest to @time.
 *
 * Return: the thread, or NULL if there is none.
 */
const struct model_thread *model__identify(struct model *model, s32 id, bool is_process,
					   struct clock_time time, u64 *pid_namespace);

/* The first gap that ends after @start, if it starts before @end; or NULL. */
const struct gap *gaps__find(const struct gaps *gaps, s64 start, s64 end);

/* @time less and plus @bound, kept far from overflow. */
static inline s64 time_before(s64 time, u64 bound)
{
	return time - (s64)(bound < CLOCK_TIME_MAX / 4 ? bound : CLOCK_TIME_MAX / 4);
}

static inline s64 time_after(s64 time, u64 bound)
{
	return -time_before(-time, bound);
}

#endif /* __PERF_LATENCY_MODEL_MODEL_H */
