// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/summary.h>
#include <internal/model.h>

/* The bound of a rate of about @whole, measured over @span_ns with an error of @error_ns. */
static u64 bound_of(u64 whole, u64 error_ns, u64 span_ns)
{
	if (error_ns == CLOCK_BOUND_UNKNOWN || !span_ns)
		return CLOCK_BOUND_UNKNOWN;
	return clock_bound__add(mul_div_up(whole, error_ns, span_ns, CLOCK_BOUND_UNKNOWN), 1);
}

static struct clock_rate gain(u64 dx, u64 dy, u64 error_ns)
{
	s64 ppb = mul_div_up(clock_distance(dx, dy), NSEC_PER_SEC, dx, CLOCK_TIME_MAX);

	return (struct clock_rate) { dy < dx ? -ppb : ppb, bound_of(NSEC_PER_SEC, error_ns, dx) };
}

static s64 step_ns(const struct clock_knot *b)
{
	s64 dy = clamp(b->at[AXIS_Y] - b[-1].at[AXIS_Y], -CLOCK_TIME_MAX, CLOCK_TIME_MAX);

	return dy - (s64)min_t(u64, clock_span__extent(b, AXIS_X), CLOCK_TIME_MAX);
}

/* Both readings have their error, and the clock ran on between them. */
static struct clock_time step_of(const struct clock_knot *b)
{
	u64 bound = clock_span__ends_error_ns(b) + b->slack_ns + clock_span__drift_ns(b);

	if (clock_span__is_unbounded(b))
		bound = CLOCK_BOUND_UNKNOWN;
	return (struct clock_time) { step_ns(b), bound };
}

static u64 worst_in_span(const struct clock_knot *b)
{
	if (clock_span__is_unbounded(b))
		return CLOCK_BOUND_UNKNOWN;
	if (b->link == LINK_LINE)
		return clock_knot__worst_ns(b - 1, b);
	if (b->link == LINK_STEP)
		return clock_span__step_error_ns(b) + clock_distance(step_ns(b), 0);
	return clock_span__fixed_error_ns(b) + clock_span__extent(b, AXIS_Y);
}

/* The axis of the clock that @track describes. The other one is what it is measured against. */
static enum clock_axis own_axis(const struct clock_track *track)
{
	return track->clock[AXIS_X] == CLK_COUNTER ? AXIS_X : AXIS_Y;
}

/* Whether there is a span that ends in knot @j, and it counts for the mean rate. */
static bool is_steady(const struct clock_track *track, size_t j)
{
	return j > 0 && j < track->nr && !track->knots[j].causes &&
	       track->knots[j].link != LINK_GAP && track->knots[j].link != LINK_STEP;
}

void clock_summary__of(struct clock_model *model, enum clk clk, struct clock_summary *summary)
{
	u64 longest = 0;

	*summary = (struct clock_summary) { .against = CLK_NONE };

	clock_model__for_each_track(model, track) {
		enum clock_axis own = own_axis(track);
		u64 total[2] = { }, error_ns = 0;

		for (size_t j = 1; track->clock[own] == clk && j < track->nr; j++) {
			const struct clock_knot *b = &track->knots[j];

			if (b->link == LINK_GAP) {
				summary->nr_gaps += clock_span__extent(b, !own) != 0;
				continue;
			}

			summary->worst_ns = max(summary->worst_ns, worst_in_span(b));
			if (!is_steady(track, j))
				continue;
			summary->worst_line_ns = max(summary->worst_line_ns, worst_in_span(b));
			total[AXIS_X] += clock_span__extent(b, AXIS_X);
			total[AXIS_Y] += clock_span__extent(b, AXIS_Y);

			/* The error of a knot between two steady spans cancels. */
			if (!is_steady(track, j - 1))
				error_ns = clock_bound__add(error_ns, clock_knot__bound(b - 1));
			if (!is_steady(track, j + 1))
				error_ns = clock_bound__add(error_ns, clock_knot__bound(b));
		}

		if (total[!own] <= longest)
			continue;
		longest = total[!own];
		summary->against = track->clock[!own];
		if (clk == CLK_COUNTER) {
			summary->hz = mul_div_up(total[own], NSEC_PER_SEC, longest, CLOCK_TIME_MAX);
			summary->bound_hz = bound_of(summary->hz, error_ns,
						     longest - min(longest, error_ns));
		} else {
			summary->drift = gain(longest, total[own], error_ns);
		}
	}
}

/* The rate over the lines from knot @from on, in @direction, up to the next break. */
static bool rate_beside(const struct clock_track *track, size_t from, int direction,
			struct clock_rate *rate)
{
	const struct clock_knot *a = &track->knots[from], *b;
	size_t to = from, span;

	while ((span = direction < 0 ? to : to + 1) > 0 && span < track->nr &&
	       track->knots[span].link == LINK_LINE && !track->knots[span].causes)
		to += direction;

	b = &track->knots[to];
	if (a->at[AXIS_X] == b->at[AXIS_X])
		return false;

	*rate = gain(clock_distance(a->at[AXIS_X], b->at[AXIS_X]),
		     clock_distance(a->at[AXIS_Y], b->at[AXIS_Y]),
		     clock_bound__add(clock_knot__bound(a), clock_knot__bound(b)));
	return true;
}

/*
 * Each break of the system clocks is listed once, on the first of these that was
 * recorded. Only TAI shows a change of its offset.
 */
static bool lists(const struct clock_model *model, const struct clock_track *track, u8 causes)
{
	static const enum clk order[] = { CLK_REALTIME, CLK_TAI, CLK_BOOTTIME, CLK_MONO,
					  CLK_MONO_RAW };
	enum clk clk = track->clock[AXIS_Y];

	if (CLK_BIT(clk) & (CLK_AUX_MASK | CLK_PTP_MASK))
		return true;

	for (size_t i = causes == PERF_CLOCKS_CAUSE_TAI; i < ARRAY_SIZE(order); i++) {
		if (model->neighbours[order[i]])
			return clk == order[i];
	}
	return false;
}

ssize_t clock_summary__breaks(struct clock_model *model, struct clock_break **breaks)
{
	size_t nr = 0;

	*breaks = NULL;
	clock_model__for_each_track(model, track) {
		for (size_t j = 1; j < track->nr; j++) {
			const struct clock_knot *b = &track->knots[j];
			struct clock_break brk = { track, b - 1, b, step_of(b), false, { } };
			struct clock_rate before, after;

			if ((!b->causes && b->link != LINK_STEP) || !lists(model, track, b->causes))
				continue;

			brk.has_rate = rate_beside(track, j - 1, -1, &before) &&
				       rate_beside(track, j, 1, &after);
			if (brk.has_rate) {
				brk.rate.ppb = after.ppb - before.ppb;
				brk.rate.bound_ppb = clock_bound__add(before.bound_ppb,
								      after.bound_ppb);
			}

			if (!array__push(*breaks, nr))
				return -ENOMEM;
			(*breaks)[nr - 1] = brk;
		}
	}
	return nr;
}
