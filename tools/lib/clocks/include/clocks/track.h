/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A track ties two clocks, X and Y, together. It is a list of knots. Each knot
 * is a pair of readings, and says what is known about the span between the knot
 * before it and itself:
 *
 *	Y |            o---o
 *	  |           /			o	knot
 *	  |          o			---	LINK_LINE
 *	  |          :			:	LINK_STEP
 *	  |  o---o---o
 *	  +--------------------- X
 *
 * A track belongs to a model, see <clocks/model.h>. Most users let
 * <clocks/sync.h> or <clocks/format.h> build the tracks, and only convert.
 */
#ifndef __LIBCLOCKS_TRACK_H
#define __LIBCLOCKS_TRACK_H

#include <clocks/clock.h>

/* X never runs backwards within a span. Errors are in nanoseconds of Y. */
enum clock_axis { AXIS_X, AXIS_Y };

/* What is known about a span. These numbers are in files. */
enum clock_link {
	/* Nothing. */
	LINK_GAP,
	/* There is no break, and the rate of Y stays in a band that is wander_ppb wide. */
	LINK_LINE,
	/* Y jumps once, somewhere. On both sides its rate is within wander_ppb of 1. */
	LINK_STEP,
	/* Only that Y does not go down. */
	LINK_RISE,
	/* The machine was suspended from one knot to the other. */
	LINK_ASLEEP,
	LINK_NR,
};

#define KNOT_ERROR_UNKNOWN	UINT32_MAX
/* The widest band: 12.5% each way, which is more than adjtimex() can set the tick to. */
#define KNOT_MAX_WANDER_PPB	250000000U

/**
 * struct clock_knot - a pair of readings, and the span that ends in it
 * @at:		the readings, by axis
 * @error_ns:	the pair is less than this away from the true relation
 * @slack_ns:	further error inside the span, from the resolution of the clocks
 *		and from knots that were merged into it
 * @wander_ppb:	see enum clock_link
 * @link:	enum clock_link
 * @causes:	enum perf_clocks_cause, if the span holds a break
 */
struct clock_knot {
	s64 at[2];
	u32 error_ns;
	u32 slack_ns;
	u32 wander_ppb;
	u8 link;
	u8 causes;
};

/* The error of @knot, as the bound of a struct clock_time. */
static inline u64 clock_knot__bound(const struct clock_knot *knot)
{
	return knot->error_ns == KNOT_ERROR_UNKNOWN ? CLOCK_BOUND_UNKNOWN : knot->error_ns;
}

struct clock_track;

enum clk clock_track__clock(const struct clock_track *track, enum clock_axis axis);
/* The CPU whose perf clock the track is about, or -1 for all CPUs. */
int clock_track__cpu(const struct clock_track *track);
size_t clock_track__nr(const struct clock_track *track);
/* The array is valid until the track changes. */
const struct clock_knot *clock_track__knots(const struct clock_track *track);

/* Add @knot. Returns 0, -ENOMEM, or -EINVAL if it goes back where its link forbids that. */
int clock_track__append(struct clock_track *track, const struct clock_knot *knot);
/* Likewise, but @knot replaces the last knot if that lies on the line to @knot. */
int clock_track__merge(struct clock_track *track, const struct clock_knot *knot);

/*
 * Also answer questions beyond the first and the last knot, assuming that the
 * rate of Y is within @drift_ppb of 1. By default such times are unknown.
 */
void clock_track__extrapolate(struct clock_track *track, u32 drift_ppb);

#endif /* __LIBCLOCKS_TRACK_H */
