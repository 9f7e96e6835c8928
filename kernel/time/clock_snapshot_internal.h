/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CLOCK_SNAPSHOT_INTERNAL_H
#define _CLOCK_SNAPSHOT_INTERNAL_H

#include <linux/clock_snapshot_latch.h>
#include <linux/math64.h>
#include <linux/seqlock.h>

/* How many breaks clock_snapshot_find_break() remembers. A power of two. */
#define CLOCK_BREAK_LOG_SIZE	64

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
