/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CLOCK_SNAPSHOT_INTERNAL_H
#define _CLOCK_SNAPSHOT_INTERNAL_H

#include <linux/clock_snapshot.h>
#include <linux/math64.h>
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
 * @mask:	the mask of the clocksource
 * @cycle_last:	where @mono and @raw start
 * @max_cycles:	how far from there 64 bits are enough to follow them
 * @mono:	CLOCK_MONOTONIC
 * @raw:	CLOCK_MONOTONIC_RAW
 * @fixed:	as in struct clock_snapshot
 * @shift:	the shift of both lines
 * @cs_seq:	changes with the clocksource
 * @ntp_mult:	the mult of @mono without the dither
 * @first_cycles: where the generation starts
 * @shared:	@clock, if local_clock() is computed from its reading; else NULL
 * @clock:	the clocksource; NULL while it must not be read
 *
 * The pointers come last, because write_lines() copies them apart from the rest.
 */
struct clock_lines {
	u64			mask;
	u64			cycle_last;
	u64			max_cycles;
	struct clock_line	mono;
	struct clock_line	raw;
	struct clock_fixed	fixed;
	u8			shift;
	u8			cs_seq;
	u32			ntp_mult;
	u64			first_cycles;
	struct clocksource	*shared;
	struct clocksource	*clock;
};

struct clock_latch {
	seqcount_latch_t	seq;
	struct clock_lines	lines[2];
};

/* The break that started generation G is at G % CLOCK_BREAK_LOG_SIZE. */
struct clock_break_log {
	seqcount_raw_spinlock_t	seq;
	struct clock_break	entry[CLOCK_BREAK_LOG_SIZE];
	/* The last lines of the generation that it ended. */
	struct clock_lines	ended[CLOCK_BREAK_LOG_SIZE];
};

/**
 * struct clock_course - how the raw clock has moved against local_clock()
 * @first:	the first reading since the two slipped, or since one was replaced
 * @last:	the latest reading that was on course
 * @low_ns:	the least that raw - local can have been at @last
 * @high_ns:	the most
 */
struct clock_course {
	struct clock_snapshot	first;
	struct clock_snapshot	last;
	s64			low_ns;
	s64			high_ns;
};

void clock_course_start(struct clock_course *course, const struct clock_snapshot *snap);
bool clock_course_follow(struct clock_course *course, const struct clock_snapshot *snap);

/* Is @snap from two counters, both of which claim a steady rate? */
static inline bool clock_snapshot_can_slip(const struct clock_snapshot *snap)
{
	return snap->skew_ns && !snap->flags;
}

extern struct clock_latch clock_latch;
extern struct clock_break_log clock_break_log;

/* @delta cycles after the start of @line. */
static __always_inline u64 clock_line_at(const struct clock_line *line, u64 delta, u32 shift)
{
	return line->base_ns + mul_u64_u32_add_u64_shr(delta, line->mult, line->shifted_ns, shift);
}

#if IS_BUILTIN(CONFIG_TIME_KUNIT_TEST)
/* Runs inside each update, just before @latch->lines[@index] is written. */
extern void (*clock_snapshot_test_hook)(struct clock_latch *latch, int index);
#endif

#endif /* _CLOCK_SNAPSHOT_INTERNAL_H */
