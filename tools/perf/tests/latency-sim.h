/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up schedules for the tests of the latency commands. Times are in milliseconds. */
#ifndef __PERF_TESTS_LATENCY_SIM_H
#define __PERF_TESTS_LATENCY_SIM_H

#include "util/latency/analysis/slowest.h"

#define SIM_MAX_ACTS	1024
#define SIM_MAX_SPANS	64
#define SIM_ORIGIN_MS	1000

/**
 * struct act - a thread is on a CPU, where it is sampled each millisecond
 * @tid: the thread; its process is @tid rounded down to a hundred
 * @start: when it is switched in
 * @end: when it is switched out
 * @stack: where it runs, as "inner<outer"; NULL if it is not sampled
 * @waits: where it blocks at @end; NULL if it is preempted
 * @wait: the kind of that wait
 * @by: the thread that woke it for this act, or that the interrupt hit
 * @wake: the kind of that wake-up; there is none if this and @by are 0
 * @delay: how long before @start that was
 * @cpu: its CPU; by default each thread has its own
 * @writes: the size of a write() just before @end
 */
struct act {
	int tid;
	double start, end;
	const char *stack, *waits;
	enum wait_kind wait;
	int by;
	enum wake_kind wake;
	double delay;
	int cpu;
	u32 writes;
};

/* The records of @cpu from @start to @end are missing. */
struct sim_loss {
	int cpu;
	double start, end;
	enum { LOSS_NONE, LOSS_REPORTED, LOSS_UNREPORTED, LOSS_OVERWRITTEN } kind;
};

/* A line of a log. With a @tid of 0 it names no thread. */
struct sim_line {
	int tid;
	double start, end;
	const char *text, *thread_name;
	double bound;
};

/* A test fills in the first part. Each list ends at an item of zeroes. */
struct sim {
	struct act acts[SIM_MAX_ACTS];
	struct sim_line lines[SIM_MAX_SPANS];
	struct sim_loss losses[4];
	/* A thread gets a name, or is forked by @parent. */
	struct { int tid; const char *name; double at; int parent; } names[8];
	bool excludes_kernel;
	/* Called once the model has its schedule. */
	void (*prepare)(struct model *model);
	struct slowest_options options;

	struct model *model;
	struct requests *requests;
	struct slowest *slowest;
	const char **stacks;
	size_t nr_stacks;
	/* How many stacks the analysis had loaded, and in how many passes. */
	size_t nr_loaded, nr_passes;
};

s64 sim__time(double ms);
u64 sim__ns(double ms);
int sim__cpu(const struct act *act);

/*
 * Build the model, and answer as perf clocks slowest does: about the lines, or without any
 * about the window of the options. Returns the first finding's verdict, or NULL.
 */
const struct verdict *sim__run(struct sim *sim);
/* Free what sim__run() made. The first part stays, so it can run again. */
void sim__exit(struct sim *sim);

#endif /* __PERF_TESTS_LATENCY_SIM_H */
