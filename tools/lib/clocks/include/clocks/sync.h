/* SPDX-License-Identifier: GPL-2.0 */
/* Sync points, from any source, become the tracks of a model. */
#ifndef __LIBCLOCKS_SYNC_H
#define __LIBCLOCKS_SYNC_H

#include <clocks/model.h>

/*
 * How much the rates of two oscillators are taken to vary against each other
 * between two sync points. Temperature gives a few ppm; a hypervisor can add more.
 */
#define OSCILLATOR_WANDER_PPB	50000

/**
 * struct sync_point - the system clocks at one instant
 * @mask:		the clocks that it has
 * @value:		by clock
 * @error_ns:		by clock: how far that is from the instant of the perf clock
 * @resolution_ns:	at least that of the clocksource
 * @oscillator_ppb:	the band of mono_raw's rate against the perf clock
 * @steering_ppb:	the band of mono's rate against mono_raw
 * @generation:		goes up by one at each break
 * @cpu:		whose perf clock it has, or -1
 * @flags:		enum perf_clocks_flag
 * @reason:		enum perf_clocks_reason
 * @causes:		enum perf_clocks_cause: of the break that follows if
 *			@reason is BEFORE, else of the one just before
 * @counter:		enum perf_clocks_counter
 */
struct sync_point {
	u32 mask;
	s64 value[CLK_NR_SYSTEM];
	u32 error_ns[CLK_NR_SYSTEM];
	u32 resolution_ns;
	u32 oscillator_ppb;
	u32 steering_ppb;
	u32 generation;
	int cpu;
	u8 flags;
	u8 reason;
	u8 causes;
	u8 counter;
};

struct sync_lane;

/* Set @model and @mask, and leave the rest zero. */
struct clock_sync {
	struct clock_model *model;
	/* The clocks to make tracks for. */
	u64 mask;

	/* The enum perf_clocks_counter of the CLK_COUNTER track. */
	u8 counter;
	u64 nr_points;
	u64 nr_missed_breaks;

	struct sync_lane *lanes;
	size_t nr_lanes;
	u32 generation;
	/* The last break that was seen from its near side. */
	u32 ending_generation;
	u8 ending_causes;

	struct sync_point *queue;
	size_t nr_queued, allocated;
};

void clock_sync__exit(struct clock_sync *sync);

/* Points must come in order: a late one is left out. Returns 0 or -ENOMEM. */
int clock_sync__add(struct clock_sync *sync, const struct sync_point *point);

/* For points from several CPUs: collect them, then add those up to @last (NULL: all). */
int clock_sync__queue(struct clock_sync *sync, const struct sync_point *point);
int clock_sync__flush(struct clock_sync *sync, const struct sync_point *last);

#endif /* __LIBCLOCKS_SYNC_H */
