// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <clocks/sync.h>

#include "../recording.h"
#include "ticks.h"

/* Scaled ticks are this at the first pair, and stay within REACH of it. */
#define ORIGIN		BIT_ULL(61)
#define REACH		BIT_ULL(60)
#define MAX_TICK_NS	NSEC_PER_MSEC

/* The model is ours alone, so any two names do for its clocks. */
#define CLK_SCALED	CLK_COUNTER
#define CLK_SAMPLES	CLK_PERF

static const char no_memory[] = "there is no memory for its pairs";

static u64 scale(const struct clock_ticks *ticks, u64 count)
{
	u64 distance = max(count, ticks->first_ticks) - min(count, ticks->first_ticks), ns = REACH;

	if (distance < REACH / (ticks->ns_per_tick.whole + 1))
		ns = ratio__apply(ticks->ns_per_tick, distance);
	return count < ticks->first_ticks ? ORIGIN - ns : ORIGIN + ns;
}

u64 clock_ticks__scale(const struct clock_ticks *ticks, u64 count)
{
	return ticks->track && count ? scale(ticks, count) : count;
}

/* Of the span that ends in @b. */
static u64 extent(const struct clock_knot *b, enum clock_axis axis)
{
	return b->at[axis] - b[-1].at[axis];
}

static u64 error_of_ends(const struct clock_knot *b)
{
	return (u64)b[-1].error_ns + b->error_ns;
}

/* Can the spans that end in @b and in @other have one rate? */
static bool rates_agree(const struct clock_knot *b, const struct clock_knot *other, u32 wander_ppb)
{
	u64 dx = extent(b, AXIS_X), other_dx = extent(other, AXIS_X), expected_ns, tolerance_ns;

	if (!other_dx)
		return false;

	expected_ns = mul_div_up(extent(other, AXIS_Y), dx, other_dx, REACH);
	tolerance_ns = error_of_ends(b) + mul_div_up(error_of_ends(other), dx, other_dx, REACH) +
		       mul_div_up(extent(b, AXIS_Y), wander_ppb, NSEC_PER_SEC, REACH);
	return clock_distance(expected_ns, extent(b, AXIS_Y)) <= tolerance_ns;
}

/*
 * A generator can stop, as when it is powered down. So a span is a line only if
 * it has the rate of a span next to it, or if there is none. Returns whether all are.
 */
static bool link_knots(struct clock_knot *knots, size_t nr, u64 tick_ns, u32 wander_ppb)
{
	bool all_lines = true, one_rate = true;

	for (size_t i = 1; i < nr; i++) {
		struct clock_knot *b = &knots[i];
		u64 dx = extent(b, AXIS_X), dy = extent(b, AXIS_Y);
		bool like_last = dx && i > 1 && rates_agree(b, b - 1, wander_ppb);
		bool like_next = dx && i + 1 < nr && rates_agree(b, b + 1, wander_ppb);

		one_rate &= i == 1 || like_last;
		if (nr > 2 && !like_last && !like_next) {
			all_lines = false;
			continue;
		}

		/* Where the mean rate is not that of this span, scaled ticks are not ns. */
		b->wander_ppb = mul_div_up(wander_ppb, dy, dx, KNOT_MAX_WANDER_PPB);
		b->slack_ns = dy > dx ? mul_div_up(tick_ns, dy - dx, dx, UINT32_MAX) : 0;
		if (b->wander_ppb < KNOT_MAX_WANDER_PPB)
			b->link = LINK_LINE;
	}
	return all_lines && one_rate;
}

static const char *build_track(struct clock_ticks *ticks, const struct clock_pair *pairs, size_t nr,
			       u32 wander_ppb)
{
	u64 span_ticks = pairs[nr - 1].ticks - pairs[0].ticks;
	u64 span_ns = pairs[nr - 1].time.value - pairs[0].time.value, tick_ns, ends_ns, rate_ppb;
	struct clock_track *track;
	struct clock_knot *knots;

	if (!span_ticks)
		return "it stood still in all its pairs";
	tick_ns = DIV_ROUND_UP(span_ns, span_ticks);
	if (tick_ns > MAX_TICK_NS || span_ns >= REACH / 2)
		return "its pairs give it less than 1000 ticks a second, or are years apart";

	ticks->model = clock_model__new();
	track = ticks->model ? clock_model__track(ticks->model, CLK_SCALED, CLK_SAMPLES, -1) : NULL;
	knots = track ? calloc(nr, sizeof(*knots)) : NULL;
	if (!knots)
		return no_memory;
	ticks->first_ticks = pairs[0].ticks;
	ticks->ns_per_tick = ratio__of(span_ns, span_ticks);

	for (size_t i = 0; i < nr; i++) {
		/* Half a tick for the pair and half for the stamp; both are rounded. */
		u64 error_ns = clock_bound__add(pairs[i].time.bound, tick_ns + 2);

		knots[i] = (struct clock_knot) {
			.at		= { scale(ticks, pairs[i].ticks), pairs[i].time.value },
			.error_ns	= min_t(u64, error_ns, KNOT_ERROR_UNKNOWN),
			.link		= i ? LINK_RISE : LINK_GAP,
		};
	}

	ends_ns = (u64)knots[0].error_ns + knots[nr - 1].error_ns;
	rate_ppb = mul_div_up(ends_ns, NSEC_PER_SEC, span_ns, KNOT_MAX_WANDER_PPB);
	clock_track__extrapolate(track, rate_ppb + wander_ppb);
	ticks->is_steady = link_knots(knots, nr, tick_ns, wander_ppb) &&
			   rate_ppb < KNOT_MAX_WANDER_PPB && ends_ns < KNOT_ERROR_UNKNOWN;

	for (size_t i = 0; i < nr && track; i++) {
		if (clock_track__append(track, &knots[i]))
			track = NULL;
	}
	free(knots);
	ticks->track = track;
	return track ? NULL : no_memory;
}

const char *clock_ticks__init(struct clock_ticks *ticks, struct clock_recording *recording)
{
	enum clk clk = clock_recording__time_clock(recording);
	bool is_steered = clk != CLK_PERF && clk != CLK_MONO_RAW;
	const struct clock_meta *meta = clock_recording__meta(recording);
	const char *error = NULL;
	struct clock_pair *pairs;
	size_t nr = 0;

	if (!meta->nr_pairs)
		return "no pairs tie it to a clock";

	pairs = calloc(meta->nr_pairs, sizeof(*pairs));
	if (!pairs)
		return no_memory;

	for (size_t i = 0; i < meta->nr_pairs && !error; i++) {
		const struct clock_pair *pair = &meta->pairs[i];

		pairs[nr].ticks = pair->ticks;
		if (i && pair->ticks < pair[-1].ticks)
			error = "it went back during the recording, so a count can mean two times";
		else if (clock_recording__place(recording, pair->clk, -1, pair->time,
						&pairs[nr].time) &&
			 (!nr || pairs[nr].time.value > pairs[nr - 1].time.value))
			nr++;
	}

	if (!error && nr < 2)
		error = "fewer than two of its pairs are within the recording";
	error = error ?: build_track(ticks, pairs, nr,
				     is_steered ? 2 * REFERENCE_DRIFT_PPB : OSCILLATOR_WANDER_PPB);
	free(pairs);
	return error;
}

void clock_ticks__exit(struct clock_ticks *ticks)
{
	clock_model__delete(ticks->model);
}

bool clock_ticks__convert(struct clock_ticks *ticks, struct clock_time *time)
{
	const struct clock_track *track = ticks->track;
	struct clock_answer answer;
	bool is_beyond;

	if (!track || clock_distance(time->value, ORIGIN) >= REACH)
		return false;

	is_beyond = time->value < clock_track__knots(track)[0].at[AXIS_X] ||
		    time->value > clock_track__knots(track)[clock_track__nr(track) - 1].at[AXIS_X];
	clock_model__convert(ticks->model, CLK_SCALED, CLK_SAMPLES, -1, *time, &answer);
	if (answer.status != CLOCK_KNOWN || answer.time[0].value <= 0)
		return false;

	*time = answer.time[0];
	if (is_beyond && !ticks->is_steady)
		time->bound = CLOCK_BOUND_UNKNOWN;
	return true;
}
