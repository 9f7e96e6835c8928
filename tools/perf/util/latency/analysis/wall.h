/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wall clock of a recording as straight segments over the time of its
 * samples, for a reader that does not have the engine.
 */
#ifndef __PERF_LATENCY_ANALYSIS_WALL_H
#define __PERF_LATENCY_ANALYSIS_WALL_H

#include <clocks/track.h>

struct clock_recording;

/**
 * struct wall_segment - a stretch of the wall clock
 * @first: the sample time at which it starts
 * @last: and ends; both belong to it
 * @first_ns: realtime at @first
 * @last_ns: realtime at @last
 * @bound: the truth is this near to the line between them, rounded either way
 * @offset_s: local time less UTC
 */
struct wall_segment {
	s64 first, last;
	s64 first_ns, last_ns;
	u64 bound;
	s32 offset_s;
};

/* In order. Where there is no segment, the wall clock is not known. */
struct wall_axis {
	struct wall_segment *segments;
	size_t nr;
};

/* Cover the sample times from @first to @last. Returns 0 or -ENOMEM. */
int wall_axis__build(struct wall_axis *axis, struct clock_recording *recording, s64 first,
		     s64 last);
void wall_axis__exit(struct wall_axis *axis);

/*
 * The first and the last sample time at which the wall clock showed a time from
 * @first_ns to @last_ns. False if it never did.
 */
bool wall_axis__find(const struct wall_axis *axis, s64 first_ns, s64 last_ns, s64 *first,
		     s64 *last);

/* The sample time of @knot of @track. False if that is not known. */
bool wall_axis__knot_time(struct clock_recording *recording, const struct clock_track *track,
			  const struct clock_knot *knot, s64 *time);

#endif /* __PERF_LATENCY_ANALYSIS_WALL_H */
