/* SPDX-License-Identifier: GPL-2.0 */
/* The wall clock of a recording, as straight segments over the time of its samples. */
#ifndef __PERF_LATENCY_MODEL_WALL_H
#define __PERF_LATENCY_MODEL_WALL_H

#include <clocks/clock.h>

/**
 * struct wall_segment - a stretch of the wall clock
 * @first: the sample time at which it starts
 * @last: and ends; both belong to it
 * @first_realtime_ns: realtime at @first
 * @last_realtime_ns: realtime at @last
 * @bound: the truth is this near to the line between them, rounded either way
 * @offset_s: local time less UTC
 */
struct wall_segment {
	s64 first, last;
	s64 first_realtime_ns, last_realtime_ns;
	u64 bound;
	s32 offset_s;
};

/* A break of a clock, somewhere from @first to @last. A minor one only changes the rate. */
struct wall_break {
	s64 first, last;
	const char *text;
	bool is_minor;
};

struct wall {
	/* In order. Where there is no segment, the wall clock is not known. */
	struct wall_segment *segments;
	size_t nr_segments;
	struct wall_break *breaks;
	size_t nr_breaks;
	/* The clock of the samples. */
	enum clk clk;
	/* It rests on a single reference point, which cannot show a step. */
	bool has_reference;
	/* Some breaks have no place on the samples' clock. */
	bool has_unplaced_breaks;
};

/* The segment that has @time, or NULL. */
const struct wall_segment *wall__segment(const struct wall *wall, s64 time);
/* Realtime at @time, on the line of @segment. */
s64 wall_segment__realtime_ns(const struct wall_segment *segment, s64 time);

/*
 * The first and the last sample time at which the wall clock showed a time from
 * @first_realtime_ns to @last_realtime_ns. False if it never did.
 */
bool wall__find(const struct wall *wall, s64 first_realtime_ns, s64 last_realtime_ns, s64 *first,
		s64 *last);

#endif /* __PERF_LATENCY_MODEL_WALL_H */
