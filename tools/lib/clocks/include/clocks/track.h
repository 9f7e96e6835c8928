/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A track ties two clocks together: a row of knots, each a pair of readings,
 * and what is known about the span between each knot and the one before.
 */
#ifndef __LIBCLOCKS_TRACK_H
#define __LIBCLOCKS_TRACK_H

#include <internal/track-line.h>

/* X never runs backwards within a span. Errors are in nanoseconds of Y. */
enum clock_axis { AXIS_X, AXIS_Y };

/* These numbers are in files. */
enum clock_link {
	/* Nothing is known. */
	LINK_GAP,
	/* No break: the rate of Y stays in a band that is wander_ppb wide. */
	LINK_LINE,
	/* Y jumps once, somewhere. On both sides its rate is within wander_ppb of 1. */
	LINK_STEP,
	/* Y does not go down. */
	LINK_RISE,
	/* The machine was suspended from one knot to the other. */
	LINK_ASLEEP,
	LINK_NR,
};

#define KNOT_ERROR_UNKNOWN	UINT32_MAX
/* Twice the most that the kernel lets anybody steer a clock. */
#define KNOT_MAX_WANDER_PPB	250000000U

/**
 * struct clock_knot - a pair of readings, and the span that ends in it
 * @at:		the readings, by axis
 * @error_ns:	the pair is less than this off the true relation
 * @slack_ns:	more error inside the span: the clocks' resolution, and what
 *		merging gave up
 * @wander_ppb:	see enum clock_link
 * @link:	enum clock_link
 * @causes:	enum perf_clocks_cause, if the span is a break
 */
struct clock_knot {
	s64 at[2];
	u32 error_ns;
	u32 slack_ns;
	u32 wander_ppb;
	u8 link;
	u8 causes;
};

static inline u64 clock_knot__bound(const struct clock_knot *knot)
{
	return knot->error_ns == KNOT_ERROR_UNKNOWN ? CLOCK_BOUND_UNKNOWN : knot->error_ns;
}

/* @ppb billionths of @ns, rounded up. */
static inline u64 clock_ppb_of(u64 ns, u32 ppb)
{
	return mul_div_up(ns, ppb, NSEC_PER_SEC, CLOCK_TIME_MAX / 2);
}

/* These are about the span that ends in @b, which is in a track and not its first knot. */
static inline u64 clock_span__extent(const struct clock_knot *b, enum clock_axis axis)
{
	return clock_distance(b[-1].at[axis], b->at[axis]);
}

static inline bool clock_span__is_unbounded(const struct clock_knot *b)
{
	return b[-1].error_ns == KNOT_ERROR_UNKNOWN || b->error_ns == KNOT_ERROR_UNKNOWN;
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

/* What lets the last span grow: the slopes that fit every knot it replaced. */
struct clock_track_cone {
	bool open;
	bool straight;
	u64 low[2], high[2];
	u64 tolerance_ns, first_cost_ns, cost_ns;
};

struct clock_track {
	enum clk clock[2];
	/* The CPU whose perf clock this is about, or -1 for all. */
	int cpu;
	/* If not 0, go beyond the ends, with an error that grows by this much. */
	u32 drift_ppb;

	struct clock_knot *knots;
	size_t nr, allocated;

	/* The number of knots[0] in the whole recording. */
	u64 first_number;
	/* Knots before this one are in the file as they are here. */
	size_t nr_written;
	/* Knots before this one are too old for the file after the next. */
	size_t nr_forgettable;

	size_t nr_indexed;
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

void clock_track__exit(struct clock_track *track);

/* Add @knot as it is. Returns 0, -ENOMEM, or -EINVAL if it makes no sense there. */
int clock_track__append(struct clock_track *track, const struct clock_knot *knot);
/* Likewise, but let @knot replace the last one if that lies on the line to it. */
int clock_track__merge(struct clock_track *track, const struct clock_knot *knot);
void clock_track__truncate(struct clock_track *track, size_t nr);
void clock_track__forget(struct clock_track *track, size_t nr_oldest);

static inline const struct clock_knot *clock_track__last(const struct clock_track *track)
{
	return track->nr ? &track->knots[track->nr - 1] : NULL;
}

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

#endif /* __LIBCLOCKS_TRACK_H */
