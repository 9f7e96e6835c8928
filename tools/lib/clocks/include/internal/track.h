/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LIBCLOCKS_INTERNAL_TRACK_H
#define __LIBCLOCKS_INTERNAL_TRACK_H

#include <clocks/track.h>
#include <clocks/wide.h>
#include <internal/line.h>

/* The least slack of a merged span: rounding at three knots, and the kernel's dither. */
#define MIN_TOLERANCE_NS	4

/* These are about the span that ends in @b, which is in a track and not its first knot. */
static inline u64 clock_span__extent(const struct clock_knot *b, enum clock_axis axis)
{
	return clock_distance(b[-1].at[axis], b->at[axis]);
}

static inline bool clock_span__is_unbounded(const struct clock_knot *b)
{
	return b[-1].error_ns == KNOT_ERROR_UNKNOWN || b->error_ns == KNOT_ERROR_UNKNOWN;
}

static inline u64 clock_span__ends_error_ns(const struct clock_knot *b)
{
	return (u64)b[-1].error_ns + b->error_ns;
}

/* The error that is the same all along it. Leaves out what is unbounded. */
static inline u64 clock_span__fixed_error_ns(const struct clock_knot *b)
{
	u64 error_ns = b[-1].error_ns > b->error_ns ? b[-1].error_ns : b->error_ns;

	return (clock_span__is_unbounded(b) ? 0 : error_ns) + b->slack_ns;
}

/* How far Y can get from a line of slope 1 during a LINK_STEP, the step aside. */
static inline u64 clock_span__drift_ns(const struct clock_knot *b)
{
	return clock_ppb_of(clock_span__extent(b, AXIS_X), b->wander_ppb);
}

/* The error of the lines on both sides of a LINK_STEP. */
static inline s64 clock_span__step_error_ns(const struct clock_knot *b)
{
	return clock_span__fixed_error_ns(b) + clock_span__drift_ns(b);
}

/* What the lookups of one axis keep. */
struct clock_track_index {
	/* Where each stretch of knots starts in which this axis does not go down. */
	size_t *starts;
	size_t nr_starts;
	/* The span that clock_track__lookup_on_line() came to last, and its line. */
	size_t span;
	struct clock_track_line line;
};

/* The last span can grow while its slope stays between @low and @high, each a dx and a dy. */
struct clock_track_cone {
	bool open;
	bool straight;
	u64 low[2], high[2];
	u64 tolerance_ns, first_cost_ns, cost_ns;
};

struct clock_track {
	struct clock_model *model;
	struct clock_track *next;
	enum clk clock[2];
	int cpu;
	/* See clock_track__extrapolate(). */
	u32 drift_ppb;

	struct clock_knot *knots;
	size_t nr;

	/* The number of knots[0] in the whole recording. */
	u64 first_number;
	/* How many knots are in the current file as they are here. */
	size_t nr_written;
	/* How many knots are older than the current file, and not needed in the next. */
	size_t nr_forgettable;
	/* How many knots the check of rates has seen, and how many the index. */
	size_t nr_checked, nr_indexed;

	/* What sync.c remembers of the point behind the last knot. */
	u32 generation, wander_ppb;
	bool before_break;

	u64 widest_step;
	struct clock_track_index index[2];
	struct clock_track_cone cone;
};

/* The truth is from @low to @high, and most likely @value. */
struct clock_range {
	s64 value, low, high;
	/* @low and @high are guesses. */
	bool unbounded;
};

struct clock_ranges {
	/* If there are none: CLOCK_UNKNOWN, CLOCK_SKIPPED or CLOCK_ASLEEP. */
	enum clock_status why_none;
	int nr;
	struct clock_range range[CLOCK_MAX_ANSWERS];
};

static inline const struct clock_knot *clock_track__last(const struct clock_track *track)
{
	return track->nr ? &track->knots[track->nr - 1] : NULL;
}

/* Call when the knots from number @first on have changed. */
void clock_track__changed(struct clock_track *track, size_t first);
void clock_track__truncate(struct clock_track *track, size_t nr);

/* The first of the knots from @first up to @end that is not below @value on @axis, or @end. */
size_t clock_knots__search(const struct clock_knot *knots, enum clock_axis axis, size_t first,
			   size_t end, s64 value);

/* The most that the span from @a to @b, a LINK_LINE, can be off. */
u64 clock_knot__worst_ns(const struct clock_knot *a, const struct clock_knot *b);

/* Add to @out what the other clock showed while that of @axis showed @in. */
void clock_track__lookup(struct clock_track *track, enum clock_axis axis,
			 const struct clock_range *in, struct clock_ranges *out);

/*
 * A shortcut to the same answer, which replaces @range, if that is bounded and
 * well inside one line. Else false, and @range stays.
 */
bool clock_track__lookup_on_line(struct clock_track *track, enum clock_axis axis,
				 struct clock_range *range);

/* Add @range to @ranges. It joins the last one if they overlap. */
void clock_ranges__add(struct clock_ranges *ranges, const struct clock_range *range);
void clock_range__cover(struct clock_range *range, const struct clock_range *other);

#endif /* __LIBCLOCKS_INTERNAL_TRACK_H */
