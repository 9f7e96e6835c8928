/* SPDX-License-Identifier: GPL-2.0 */
/* The latest time in each lane of samples: that of a CPU, a thread or a ring buffer. */
#ifndef __PERF_CLOCKS_TRACE_LANES_H
#define __PERF_CLOCKS_TRACE_LANES_H

#include <linux/types.h>

struct hashmap;

struct clock_lane_key {
	u64 id;
	s32 cpu, tid;
};

struct clock_lane {
	struct clock_lane_key key;
	u64 time;
	/* The hardware's time stamp that @time rests on. */
	u64 stamp;
};

/* All zero is empty. */
struct clock_lanes {
	struct hashmap *map;
	struct clock_lane *last;
};

/* The lane of a decoded sample: its CPU, or without one its thread. */
static inline struct clock_lane_key clock_lane_key__decoded(s32 cpu, s32 tid)
{
	return (struct clock_lane_key) { 0, cpu, cpu < 0 ? tid : -1 };
}

/* A new lane has time 0. NULL: out of memory. */
struct clock_lane *clock_lanes__get(struct clock_lanes *lanes, struct clock_lane_key key);
void clock_lanes__exit(struct clock_lanes *lanes);

#endif /* __PERF_CLOCKS_TRACE_LANES_H */
