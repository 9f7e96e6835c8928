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
void clock_course_start(struct clock_course *course, const struct clock_snapshot *snap)
{
	course->first = *snap;
	course->last = *snap;
	course->low_ns = offset_low(snap);
	course->high_ns = offset_high(snap);
}

/* Move @course on to @snap. If the counters have slipped, leave it and return false. */
bool clock_course_follow(struct clock_course *course, const struct clock_snapshot *snap)
{
	u64 elapsed_ns = max_t(s64, snap->local_ns - course->last.local_ns, 0);
	s64 span_ns = course->last.local_ns - course->first.local_ns;
	s64 wander_ns = div_u64(elapsed_ns, USEC_PER_SEC / WANDER_PPM) + ROUNDING_NS;
	s64 low_ns = course->low_ns, high_ns = course->high_ns;

	if (!clock_snapshot_can_slip(snap)) {
		clock_course_start(course, snap);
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
