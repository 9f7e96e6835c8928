/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CLOCK_SNAPSHOT_INTERNAL_H
#define _CLOCK_SNAPSHOT_INTERNAL_H

#include <linux/clock_snapshot.h>
#include <linux/seqlock.h>

/* How many breaks clock_snapshot_find_break() remembers. A power of two. */
#define CLOCK_BREAK_LOG_SIZE	64

/* ns = base_ns + ((cycles - cycle_last) * mult + shifted_ns) >> shift */
struct clock_line {
	u64	base_ns;
	u64	shifted_ns;
	u32	mult;
};

/**
 * struct clock_lines - what a snapshot needs of the timekeeper
 * @clock:	the clocksource; NULL while it must not be read
 * @mask:	its mask
 * @cycle_last:	where @mono and @raw start
 * @mono:	CLOCK_MONOTONIC
 * @raw:	CLOCK_MONOTONIC_RAW
 * @offs_real:	as in struct clock_snapshot
 * @offs_boot:	as in struct clock_snapshot
 * @offs_tai:	as in struct clock_snapshot
 * @generation:	as in struct clock_snapshot
 * @dither_ppb:	as in struct clock_snapshot
 * @flags:	as in struct clock_snapshot
 * @cs_id:	as in struct clock_snapshot
 * @ntp_mult:	the mult of @mono without the dither
 * @shift:	the shift of both lines
 * @cs_seq:	changes with the clocksource
 * @shared:	local_clock() is computed from the reading of @clock
 */
struct clock_lines {
	struct clocksource	*clock;
	u64			mask;
	u64			cycle_last;
	struct clock_line	mono;
	struct clock_line	raw;
	s64			offs_real;
	s64			offs_boot;
	s64			offs_tai;
	u32			generation;
	u32			ntp_mult;
	u16			dither_ppb;
	u8			flags;
	u8			cs_id;
	u8			shift;
	u8			cs_seq;
	bool			shared;
};

struct clock_latch {
	seqcount_latch_t	seq;
	struct clock_lines	lines[2];
};

#if IS_BUILTIN(CONFIG_TIME_KUNIT_TEST)
/* Runs inside each update, just before @latch->lines[@index] is written. */
extern void (*clock_snapshot_test_hook)(struct clock_latch *latch, int index);
#endif

#endif /* _CLOCK_SNAPSHOT_INTERNAL_H */
