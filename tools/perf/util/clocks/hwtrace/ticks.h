/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ticks of a timestamp generator that is not the counter of the system
 * clocks. Pairs of readings tie them to the clock of the samples.
 *
 * A decoder estimates in nanoseconds, and the engine's bounds take both clocks
 * of a track to run at about one rate. So ticks are first scaled by the mean
 * rate of the pairs, and the track starts from those scaled ticks.
 */
#ifndef __PERF_CLOCKS_TRACE_TICKS_H
#define __PERF_CLOCKS_TRACE_TICKS_H

#include <clocks/model.h>
#include <clocks/wide.h>

struct clock_recording;

/* All zero has no pairs. */
struct clock_ticks {
	struct clock_model *model;
	/* NULL if the ticks cannot be converted. */
	struct clock_track *track;
	u64 first_ticks;
	struct ratio ns_per_tick;
	/* The mean rate is known well enough to go on with beyond the pairs. */
	bool is_steady;
};

/* From the pairs of @recording. Returns NULL, or why they are of no use. */
const char *clock_ticks__init(struct clock_ticks *ticks, struct clock_recording *recording);
void clock_ticks__exit(struct clock_ticks *ticks);

/* Never decreasing in @count, and 0 only if that is. Without a track, @count itself. */
u64 clock_ticks__scale(const struct clock_ticks *ticks, u64 count);
/* Move @time from scaled ticks to the clock of the samples. False if it is not known. */
bool clock_ticks__convert(struct clock_ticks *ticks, struct clock_time *time);

#endif /* __PERF_CLOCKS_TRACE_TICKS_H */
