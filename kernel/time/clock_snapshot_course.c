// SPDX-License-Identifier: GPL-2.0
/*
 * Notice when local_clock() and the clocksource slip against each other.
 *
 * Where they are two counters, nothing announces that: a narrow counter wraps
 * while a guest is stopped, or a hypervisor adjusts a paravirtual clock. So
 * keep the range that the offset between them is known to be in. Time moves
 * that range at the mean rate so far, and widens it by how far oscillators
 * wander. Each reading narrows it again, or misses it, which is a slip.
 */
#include <linux/math.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "clock_snapshot_internal.h"

/* How far the rate may be from its mean. */
#define WANDER_PPM	25
/* Until it has been measured, the rates are taken to differ by less than 1/8. */
#define MAX_RATE_RATIO	8
/* Both clocks are rounded down. */
#define ROUNDING_NS	2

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

static seqcount_raw_spinlock_t watched_seq =
	SEQCNT_RAW_SPINLOCK_ZERO(watched_seq, &clock_snapshot_lock);
static struct clock_course watched;

/* Is @snap from two counters, both of which claim a steady rate? */
static bool can_slip(const struct clock_snapshot *snap)
{
	return snap->skew_ns && !snap->flags;
}

static s64 offset_high(const struct clock_snapshot *snap)
{
	return snap->raw_ns - snap->local_ns + ROUNDING_NS;
}

static s64 offset_low(const struct clock_snapshot *snap)
{
	return snap->raw_ns - snap->local_ns - ROUNDING_NS - snap->skew_ns;
}

/* How far an offset moves in @elapsed_ns, if it has moved by @moved_ns in @span_ns. */
static s64 drift(s64 moved_ns, s64 span_ns, u64 elapsed_ns)
{
	s64 drift_ns = elapsed_ns / MAX_RATE_RATIO;

	if (abs(moved_ns) < span_ns / MAX_RATE_RATIO)
		drift_ns = mul_u64_u64_div_u64(elapsed_ns, abs(moved_ns), span_ns);

	return moved_ns < 0 ? -drift_ns : drift_ns;
}

/* Forget the offset and the rate, and start from @snap. */
static void start(struct clock_course *course, const struct clock_snapshot *snap)
{
	course->first = *snap;
	course->last = *snap;
	course->low_ns = offset_low(snap);
	course->high_ns = offset_high(snap);
}

/* Move @course on to @snap. If the counters have slipped, leave it and return false. */
static bool follow(struct clock_course *course, const struct clock_snapshot *snap)
{
	u64 elapsed_ns = max_t(s64, snap->local_ns - course->last.local_ns, 0);
	s64 span_ns = course->last.local_ns - course->first.local_ns;
	s64 wander_ns = div_u64(elapsed_ns, USEC_PER_SEC / WANDER_PPM) + ROUNDING_NS;
	s64 low_ns = course->low_ns, high_ns = course->high_ns;

	if (!can_slip(snap)) {
		start(course, snap);
		return true;
	}

	low_ns += drift(low_ns - offset_high(&course->first), span_ns, elapsed_ns) - wander_ns;
	high_ns += drift(high_ns - offset_low(&course->first), span_ns, elapsed_ns) + wander_ns;

	low_ns = max(low_ns, offset_low(snap));
	high_ns = min(high_ns, offset_high(snap));
	if (low_ns > high_ns)
		return false;

	course->last = *snap;
	course->low_ns = low_ns;
	course->high_ns = high_ns;
	return true;
}

void clock_course_restart(const struct clock_snapshot *snap)
{
	write_seqcount_begin(&watched_seq);
	start(&watched, snap);
	write_seqcount_end(&watched_seq);
}

void clock_course_restart_now(void)
{
	struct clock_snapshot snap;

	clock_snapshot_take_narrowest(&snap);
	clock_course_restart(&snap);
}

bool clock_course_follow(const struct clock_snapshot *snap)
{
	bool on_course;

	write_seqcount_begin(&watched_seq);
	on_course = follow(&watched, snap);
	write_seqcount_end(&watched_seq);

	return on_course;
}

const struct clock_snapshot *clock_course_last(void)
{
	return &watched.last;
}

/* Follow the course to the present. @lines are those of the latch. */
bool clock_course_has_slipped(const struct clock_lines *lines)
{
	struct clock_snapshot snap;

	if (lines->shared || lines->fixed.flags)
		return false;

	clock_snapshot_take(&snap);
	return !clock_course_follow(&snap);
}

/**
 * clock_snapshot_take_checked - take a snapshot that is on the line of its generation
 * @snap:	the result
 *
 * Like clock_snapshot_take_narrowest(). But if the counters have slipped since
 * the last timekeeping update, this logs the break first, so that nobody draws
 * a line across it.
 *
 * Context: As for clock_snapshot_take() and for clock_snapshot_find_break().
 */
void clock_snapshot_take_checked(struct clock_snapshot *snap)
{
	struct clock_course seen;
	unsigned long flags;
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&watched_seq);
		seen = watched;
	} while (read_seqcount_retry(&watched_seq, seq));

	clock_snapshot_take_narrowest(snap);
	if (!can_slip(snap) || follow(&seen, snap))
		return;

	raw_spin_lock_irqsave(&clock_snapshot_lock, flags);
	/* Another CPU may have logged the break by now. */
	clock_snapshot_take_narrowest(snap);
	if (can_slip(snap) && !clock_course_follow(snap)) {
		struct clock_lines same = clock_latch.lines[0];

		*snap = clock_break_publish(&same, CLOCK_BREAK_SLIP)->after;
	}
	raw_spin_unlock_irqrestore(&clock_snapshot_lock, flags);
}
