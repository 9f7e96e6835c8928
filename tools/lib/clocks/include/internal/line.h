/* SPDX-License-Identifier: GPL-2.0 */
/* A LINK_LINE, prepared for conversions in one direction. Nearly all conversions use one. */
#ifndef __LIBCLOCKS_INTERNAL_LINE_H
#define __LIBCLOCKS_INTERNAL_LINE_H

#include <linux/time64.h>
#include <clocks/clock.h>
#include <clocks/wide.h>

/**
 * struct clock_track_line - what is worked out once for all questions
 * @first:	the least time that this span alone covers
 * @nr:		how many such times there are; 0 if the line is not in use
 * @nr_quick:	@nr, or 0 if clock_track_line__quick() cannot answer them
 * @from:	the start, on the axis of the question
 * @to:		the start, on the axis of the answer
 * @slope:	from the one to the other
 * @bound:	at the ends, and all along if @wander_ppb is 0
 * @width:	the extent in X, not 0
 * @height:	the extent in Y, not 0
 * @error_ns:	see clock_span__fixed_error_ns()
 * @wander_ppb:	see enum clock_link
 * @backwards:	the questions are on Y
 */
struct clock_track_line {
	s64 first;
	u64 nr, nr_quick;
	s64 from, to;
	struct ratio slope;
	u64 bound;
	u64 width, height;
	u64 error_ns;
	u32 wander_ppb;
	bool backwards;
};

/* Up to this width, the products in the bound of a line fit into 64 bits. */
#define LINE_QUICK_WIDTH	UINT32_MAX

static inline s64 clock_track_line__value(const struct clock_track_line *line, s64 at)
{
	return line->to + ratio__apply(line->slope, at - line->from);
}

/* Set @out to what clock_track__lookup() makes of exactly @at, or return false. */
static inline bool clock_track_line__quick(const struct clock_track_line *line, s64 at,
					   struct clock_time *out)
{
	u64 bound = line->bound;

	if ((u64)at - line->first >= line->nr_quick)
		return false;

	if (line->wander_ppb) {
		u64 dx = at - line->from, width = line->width;
		u64 lever = (dx * (width - dx) + width - 1) / width;

		bound += (lever * line->wander_ppb + NSEC_PER_SEC - 1) / NSEC_PER_SEC;
	}
	*out = (struct clock_time) { clock_track_line__value(line, at), bound };
	return true;
}

#endif /* __LIBCLOCKS_INTERNAL_LINE_H */
