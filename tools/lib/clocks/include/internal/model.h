/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LIBCLOCKS_INTERNAL_MODEL_H
#define __LIBCLOCKS_INTERNAL_MODEL_H

#include <clocks/model.h>
#include <internal/track.h>

struct clock_model {
	/* A list, in the order in which they were made. */
	struct clock_track *tracks;
	/* A track has changed since clock_model__check_rates(). */
	bool is_unchecked;
	/* For each clock, the mask of those that share a track with it. */
	u64 neighbours[CLK_NR];
	/* For each clock, the routes to it. */
	struct clock_route *routes[CLK_NR];
	/* For each clock, the line that last led straight to it, if any. */
	struct {
		enum clk from;
		const struct clock_track_line *line;
	} recent[CLK_NR];
};

/* Unlike clock_model__for_each_track(), this leaves the knots as they were recorded. */
#define for_each_track(model, track) \
	for (struct clock_track *track = (model)->tracks; track; track = track->next)

/* Widen the bounds of the new spans whose rate is not as assumed. */
void clock_model__check_rates(struct clock_model *model);

/* clock_model__convert() without the shortcuts, which are tested against it. */
void clock_model__convert_slowly(struct clock_model *model, enum clk from, enum clk to, int cpu,
				 struct clock_time time, struct clock_answer *answer);

#endif /* __LIBCLOCKS_INTERNAL_MODEL_H */
