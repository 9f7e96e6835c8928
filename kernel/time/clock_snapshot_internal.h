/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _CLOCK_SNAPSHOT_INTERNAL_H
#define _CLOCK_SNAPSHOT_INTERNAL_H

#include <linux/clock_snapshot_latch.h>
#include <linux/math64.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>

/*
 * Serializes all writers, and is held for each function here that changes
 * shared state. It nests inside the locks of the timekeepers, and unlike those
 * it can be taken under the scheduler's locks.
 */
extern raw_spinlock_t clock_snapshot_lock;

/* Changes under both clock_snapshot_lock and the lock of the core timekeeper. */
extern unsigned int clock_snapshot_users;

/* @delta cycles after the start of @line. */
static __always_inline u64 clock_line_at(const struct clock_line *line, u64 delta, u32 shift)
{
	return line->base_ns + mul_u64_u32_add_u64_shr(delta, line->mult, line->shifted_ns, shift);
}

void clock_lines_init(struct clock_lines *lines, const struct timekeeper *tk);
void clock_lines_at(const struct clock_lines *lines, u64 cycles, struct clock_snapshot *snap);
u64 clock_lines_local_at(const struct clock_lines *lines, u64 cycles);
void clock_lines_publish(const struct clock_lines *lines);

/* How many breaks clock_snapshot_find_break() remembers. A power of two. */
#define CLOCK_BREAK_LOG_SIZE	64

/* The break that started generation G is at G % CLOCK_BREAK_LOG_SIZE. */
struct clock_break_log {
	seqcount_raw_spinlock_t	seq;
	struct clock_break	entry[CLOCK_BREAK_LOG_SIZE];
	/* The last lines of the generation that it ended. */
	struct clock_lines	ended[CLOCK_BREAK_LOG_SIZE];
};

extern struct clock_break_log clock_break_log;

void clock_lines_set_band(struct clock_lines *lines, s32 correction);
bool clock_lines_keep_band(const struct clock_lines *old, struct clock_lines *new);
bool clock_break_detect(struct clock_lines *new);
const struct clock_break *clock_break_publish(struct clock_lines *new, unsigned int causes);
void clock_break_skip_log(struct clock_lines *lines);

void clock_course_restart(const struct clock_snapshot *snap);
void clock_course_restart_now(void);
bool clock_course_follow(const struct clock_snapshot *snap);
bool clock_course_has_slipped(const struct clock_lines *lines);
const struct clock_snapshot *clock_course_last(void);

/* How many breaks of all auxiliary clocks together are remembered. A power of two. */
#define CLOCK_AUX_LOG_SIZE	128

#if IS_BUILTIN(CONFIG_TIME_KUNIT_TEST)
/* Runs inside each update, just before @latch->lines[@index] is written. */
extern void (*clock_snapshot_test_hook)(struct clock_latch *latch, int index);
#endif

#endif /* _CLOCK_SNAPSHOT_INTERNAL_H */
