// SPDX-License-Identifier: GPL-2.0
/* Building a track. Lookups are in track-lookup.c. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <internal/model.h>

enum clk clock_track__clock(const struct clock_track *track, enum clock_axis axis)
{
	return track->clock[axis];
}

int clock_track__cpu(const struct clock_track *track)
{
	return track->cpu;
}

size_t clock_track__nr(const struct clock_track *track)
{
	return track->nr;
}

const struct clock_knot *clock_track__knots(const struct clock_track *track)
{
	return track->knots;
}

void clock_track__extrapolate(struct clock_track *track, u32 drift_ppb)
{
	track->drift_ppb = drift_ppb;
}

void clock_track__changed(struct clock_track *track, size_t first)
{
	track->nr_checked = min(track->nr_checked, first);
	track->nr_indexed = min(track->nr_indexed, first);
	track->model->is_unchecked = true;
	track->cone.open = false;

	for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
		track->index[axis].line.nr = 0;
		track->index[axis].line.nr_quick = 0;
	}
}

static bool makes_sense(const struct clock_knot *last, const struct clock_knot *knot)
{
	if (!clock_time__in_range(knot->at[AXIS_X]) || !clock_time__in_range(knot->at[AXIS_Y]) ||
	    knot->link >= LINK_NR || knot->wander_ppb > KNOT_MAX_WANDER_PPB)
		return false;
	if (!last || knot->link == LINK_GAP)
		return true;

	return knot->at[AXIS_X] >= last->at[AXIS_X] &&
	       (knot->at[AXIS_Y] >= last->at[AXIS_Y] || knot->link == LINK_STEP);
}

int clock_track__append(struct clock_track *track, const struct clock_knot *knot)
{
	struct clock_knot *knots;

	if (!makes_sense(clock_track__last(track), knot))
		return -EINVAL;

	knots = array__grow(track->knots, track->nr, sizeof(*knots));
	if (!knots)
		return -ENOMEM;

	clock_track__changed(track, track->nr);
	track->knots = knots;
	knots[track->nr++] = *knot;
	return 0;
}

void clock_track__truncate(struct clock_track *track, size_t nr)
{
	track->nr = nr;
	track->nr_written = min(track->nr_written, nr);
	clock_track__changed(track, nr);
}

u64 clock_knot__worst_ns(const struct clock_knot *a, const struct clock_knot *b)
{
	/* The worst case is half the span at one edge of the band, and half at the other. */
	u64 wander_ns = mul_div_up(b->at[AXIS_X] - a->at[AXIS_X], b->wander_ppb,
				   4ULL * NSEC_PER_SEC, CLOCK_TIME_MAX);

	return (u64)max(a->error_ns, b->error_ns) + b->slack_ns + wander_ns;
}

static bool slope_less(const u64 *a, const u64 *b)
{
	return wide__less(wide__mul(a[AXIS_Y], b[AXIS_X]), wide__mul(b[AXIS_Y], a[AXIS_X]));
}

/* Allow only lines from @start that pass @knot within the tolerance. */
static void cone__narrow(struct clock_track_cone *cone, const struct clock_knot *start,
			 const struct clock_knot *knot)
{
	u64 dx = knot->at[AXIS_X] - start->at[AXIS_X], dy = knot->at[AXIS_Y] - start->at[AXIS_Y];
	u64 low[2] = { dx, dy - min(dy, cone->tolerance_ns) };
	u64 high[2] = { dx, dy + cone->tolerance_ns };

	if (!cone->open || slope_less(cone->low, low))
		memcpy(cone->low, low, sizeof(low));
	if (!cone->open || slope_less(high, cone->high))
		memcpy(cone->high, high, sizeof(high));
	cone->open = true;
}

static void cone__start(struct clock_track *track)
{
	const struct clock_knot *last = clock_track__last(track);
	struct clock_track_cone *cone = &track->cone;

	if (track->nr < 2 || last->link != LINK_LINE || last->at[AXIS_X] == last[-1].at[AXIS_X])
		return;

	cone->straight = !last->wander_ppb;
	cone->first_cost_ns = clock_knot__worst_ns(last - 1, last);
	cone->cost_ns = cone->first_cost_ns;
	/* Readings scatter much less than their errors allow, so a quarter merges most. */
	cone->tolerance_ns = max(last[-1].error_ns, last->error_ns) / 4;
	cone->tolerance_ns = max_t(u64, cone->tolerance_ns, MIN_TOLERANCE_NS);
	cone__narrow(cone, last - 1, last);
}

/* Stretch the last span to @knot, unless that would spoil its bound. */
static bool cone__extend(struct clock_track *track, const struct clock_knot *knot)
{
	struct clock_knot *last = &track->knots[track->nr - 1], *start = last - 1;
	struct clock_track_cone cone = track->cone;
	u64 cost_ns = clock_knot__worst_ns(last, knot), slack_ns;
	u64 slope[2] = {
		knot->at[AXIS_X] - start->at[AXIS_X],
		knot->at[AXIS_Y] - start->at[AXIS_Y],
	};

	if (cone.straight != !knot->wander_ppb ||
	    slope_less(slope, cone.low) || slope_less(cone.high, slope) ||
	    cost_ns > cone.first_cost_ns * 3 / 2 + 1 || cost_ns < cone.first_cost_ns / 4)
		return false;

	cone.cost_ns = max(cone.cost_ns, cost_ns);
	/* Without wander the truth is a line, so dropping the inner knots costs no accuracy. */
	if (cone.straight)
		slack_ns = max(last->slack_ns, knot->slack_ns);
	else
		slack_ns = cone.cost_ns + cone.tolerance_ns - max(start->error_ns, knot->error_ns);
	if (slack_ns > UINT32_MAX || cone.cost_ns >= KNOT_ERROR_UNKNOWN)
		return false;

	clock_track__truncate(track, track->nr - 1);
	track->nr++;
	*last = *knot;
	last->slack_ns = slack_ns;
	last->wander_ppb = 0;

	cone__narrow(&cone, start, last);
	track->cone = cone;
	return true;
}

int clock_track__merge(struct clock_track *track, const struct clock_knot *knot)
{
	int err;

	if (track->cone.open && knot->link == LINK_LINE && !knot->causes &&
	    makes_sense(clock_track__last(track), knot) && cone__extend(track, knot))
		return 0;

	err = clock_track__append(track, knot);
	if (!err && !knot->causes)
		cone__start(track);
	return err;
}
