/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Collects sync points and facts about the machine during a recording. It has a
 * thread of its own, unless config.cautious forbids that; its user must then call
 * clock_collector__sample() when @due_ns has come.
 */
#ifndef __PERF_CLOCKS_COLLECTOR_H
#define __PERF_CLOCKS_COLLECTOR_H

#include <pthread.h>
#include <clocks/meta.h>

#include "source.h"

struct clock_collector {
	/* The caller zeroes the struct and sets these three. */
	struct clock_source_config config;
	u64 mask;
	/* A process of the workload, whose time namespace is noted; or 0. */
	pid_t workload;

	/* All below is under the lock. */
	pthread_mutex_t lock;
	struct clock_model *model;
	struct clock_meta meta;
	/* By clock: CLK_PERF has the source of the system clocks. NULL once it has failed. */
	struct clock_source *sources[CLK_NR];
	/* The first failure: -errno, and whose. */
	int error;
	enum clk error_clk;

	struct clock_sync *sync;
	/* On CLOCK_MONOTONIC_RAW: the start, the last survey, and when the next pass is due. */
	s64 start_ns, surveyed_ns, due_ns;
	pthread_t thread;
	pthread_cond_t served_cond;
	/* -1 while there is no thread. */
	int kick_fd;
	u64 requested, served;
	bool everywhere, stopping;
};

/* Returns once the first points are taken: 0, or -errno with @error_clk set. */
int clock_collector__start(struct clock_collector *collector);
/*
 * Have points taken that are later than this call. With @everywhere they cover
 * all CPUs and the call waits as long as it takes; else only for a moment.
 * Returns how many of the latest calls, with this one, have yet to get their points.
 */
u64 clock_collector__sample(struct clock_collector *collector, bool everywhere);
/*
 * Do the points that this process is taking now convert the counter that programs
 * can read, the TSC or the architected one? For any thread; it takes no lock.
 */
bool clock_collector__tracks_counter(void);
/* End the thread and free everything. Also after a failed start. */
void clock_collector__exit(struct clock_collector *collector);

#endif /* __PERF_CLOCKS_COLLECTOR_H */
