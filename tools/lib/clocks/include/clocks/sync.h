/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sync point is a reading of the system clocks at one instant. A struct
 * clock_sync turns a stream of them, from any source, into the tracks of a model.
 * It merges points that lie on one line, so memory grows with the number of
 * breaks and not with time.
 */
#ifndef __LIBCLOCKS_SYNC_H
#define __LIBCLOCKS_SYNC_H

#include <clocks/model.h>

/*
 * How much the rates of two oscillators are taken to vary against each other
 * between two sync points. Temperature gives a few ppm; a hypervisor can add more.
 */
#define OSCILLATOR_WANDER_PPB	50000

/**
 * struct sync_aux - an auxiliary clock at the very reading that gave mono_raw
 * @value:		if @state is PERF_CLOCKS_AUX_VALID
 * @generation:		goes up by one at each break of this clock
 * @steering_ppb:	the band of its rate against mono_raw
 * @state:		enum perf_clocks_aux_state; all zero says nothing
 * @causes:		enum perf_clocks_cause, on the two sides of its break
 */
struct sync_aux {
	s64 value;
	u32 generation;
	u16 steering_ppb;
	u8 state;
	u8 causes;
};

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
 * @aux:		the auxiliary clocks, which are not in @mask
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
	struct sync_aux aux[PERF_CLOCK_AUX_NR];
};

struct clock_sync_stats {
	u64 nr_points;
	/* Breaks of which neither side was seen. */
	u64 nr_missed_breaks;
	/* The enum perf_clocks_counter that the CLK_COUNTER track is about, or 0. */
	u8 counter;
};

struct clock_sync;

/* Make tracks in @model for the clocks of @mask. NULL: out of memory, or @model is NULL. */
struct clock_sync *clock_sync__new(struct clock_model *model, u64 mask);
/* Takes NULL, and leaves the model alone. */
void clock_sync__delete(struct clock_sync *sync);

struct clock_model *clock_sync__model(const struct clock_sync *sync);
struct clock_sync_stats clock_sync__stats(const struct clock_sync *sync);

/* Add @point. One that is older than the last is left out. Returns 0 or -ENOMEM. */
int clock_sync__add(struct clock_sync *sync, const struct sync_point *point);

/*
 * Points from several CPUs arrive out of order. Queue them, then add those up to
 * @last, or all if that is NULL. Each returns 0 or -ENOMEM.
 */
int clock_sync__queue(struct clock_sync *sync, const struct sync_point *point);
int clock_sync__flush(struct clock_sync *sync, const struct sync_point *last);

#endif /* __LIBCLOCKS_SYNC_H */
