// SPDX-License-Identifier: GPL-2.0
/*
 * The bound of a LINK_LINE assumes that the rate stays in a band. That fails when
 * two counters part unannounced, as when a host adjusts its guest's clock. The
 * span then has another mean rate than the spans around it, its witnesses.
 *
 * Whether Y jumped or changed its rate, it is no further from the line than the
 * end of the span is from where a witness's rate would put it. Add that distance
 * to the bound. Files keep the knots as they were taken, so this runs on reading.
 */
#include <linux/kernel.h>
#include <internal/model.h>

#define WITNESSES_PER_SIDE	4
/* No two oscillators differ by 1%. */
#define MAX_OSCILLATOR_PPB	10000000

struct verdict {
	/* How far the span's end is from where it was expected, and how far it may be. */
	u64 miss_ns, allowed_ns;
	bool is_longer;
};

static bool is_line(const struct clock_knot *b)
{
	return b->link == LINK_LINE && clock_span__extent(b, AXIS_X) &&
	       !clock_span__is_unbounded(b);
}

static bool ties_perf_to_raw(const struct clock_track *track)
{
	return track->clock[AXIS_X] == CLK_PERF && track->clock[AXIS_Y] == CLK_MONO_RAW;
}

/* How far the span misses a rate that is within @ppb of 1; or 0. Counters can have any rate. */
static u64 miss_of_limit(const struct clock_track *track, const struct clock_knot *b, u32 ppb)
{
	u64 dx = clock_span__extent(b, AXIS_X);
	u64 miss_ns = clock_distance(dx, clock_span__extent(b, AXIS_Y));
	u64 allowed_ns = clock_span__ends_error_ns(b) + clock_ppb_of(dx, track->drift_ppb ?: ppb);

	if (track->clock[AXIS_X] == CLK_COUNTER || miss_ns <= allowed_ns + b->slack_ns)
		return 0;
	return clock_bound__add(miss_ns, allowed_ns);
}

/* Hold the span that ends in @b against the one that ends in @witness. */
static struct verdict ask(const struct clock_knot *b, const struct clock_knot *witness)
{
	u64 dx = clock_span__extent(b, AXIS_X), dy = clock_span__extent(b, AXIS_Y);
	u64 width = clock_span__extent(witness, AXIS_X), limit = CLOCK_TIME_MAX / 4;
	u64 expected = mul_div_up(clock_span__extent(witness, AXIS_Y), dx, width, INT64_MAX);

	return (struct verdict) {
		clock_distance(expected, dy),
		clock_span__ends_error_ns(b) + b->slack_ns + 1 +
		mul_div_up(clock_span__ends_error_ns(witness) + 1, dx, width, limit) +
		clock_ppb_of(max(dx, dy), max(b->wander_ppb, witness->wander_ppb)),
		width >= dx,
	};
}

/* How much to add to the bound of the span that ends in knot @at; 0 if it is sound. */
static u64 judge(const struct clock_track *track, size_t at)
{
	const struct clock_knot *b = &track->knots[at];
	u64 best_ns = UINT64_MAX, worst_ns = miss_of_limit(track, b, KNOT_MAX_WANDER_PPB);
	struct verdict verdicts[2 * WITNESSES_PER_SIDE];
	int nr = 0, nr_against = 0, nr_for = 0;
	/* A line without wander may stand for many points. One short span cannot overrule it. */
	bool can_lose = b->wander_ppb;

	/* The bound of a merged span rests on the points inside it, not on a band. */
	if (worst_ns || (!b->wander_ppb && b->slack_ns >= MIN_TOLERANCE_NS))
		return worst_ns;

	for (int step = -1; step <= 1; step += 2) {
		for (size_t i = at + step, left = WITNESSES_PER_SIDE; left && i && i < track->nr &&
		     track->knots[i].link == LINK_LINE; i += step, left--) {
			const struct clock_knot *witness = &track->knots[i];

			if (!is_line(witness) || miss_of_limit(track, witness, KNOT_MAX_WANDER_PPB))
				continue;
			verdicts[nr] = ask(b, witness);
			best_ns = min(best_ns, verdicts[nr++].allowed_ns);
		}
	}

	for (const struct verdict *one = verdicts; one < verdicts + nr; one++) {
		/* A very short span agrees with any rate, so it gets no vote. */
		if (one->allowed_ns / 4 > best_ns)
			continue;
		if (one->miss_ns <= one->allowed_ns) {
			nr_for++;
		} else {
			can_lose |= nr_against++ || one->is_longer;
			worst_ns = max(worst_ns, one->miss_ns + one->allowed_ns);
		}
	}

	if (nr_against > nr_for && can_lose)
		return worst_ns;
	if (!nr_for && ties_perf_to_raw(track))
		return miss_of_limit(track, b, MAX_OSCILLATOR_PPB);
	return 0;
}

static void widen(struct clock_track *track, size_t at, u64 ns)
{
	struct clock_knot *b = &track->knots[at];
	bool fits = ns <= UINT32_MAX - b->slack_ns;

	if (b->link == LINK_LINE && track->clock[AXIS_X] != CLK_COUNTER &&
	    (!fits || ns > clock_span__extent(b, AXIS_X) / 4)) {
		/* No rate explains that much, so it was a jump. */
		b->link = LINK_STEP;
		b->wander_ppb = KNOT_MAX_WANDER_PPB / 2;
	} else if (fits) {
		b->slack_ns += ns;
	} else {
		b->link = LINK_GAP;
	}
	b->causes |= PERF_CLOCKS_CAUSE_SLIP;
	clock_track__changed(track, at);
}

/* The other POSIX clocks follow mono_raw, but their wider bands can hide its slip. */
static void widen_followers(const struct clock_track *raw, const struct clock_knot *b, u64 ns)
{
	for_each_track(raw->model, track) {
		if (track == raw || track->clock[AXIS_X] != CLK_PERF || !track->nr)
			continue;

		for (size_t i = clock_knots__search(track->knots, AXIS_X, 1, track->nr,
						    b[-1].at[AXIS_X] + 1);
		     i < track->nr && track->knots[i - 1].at[AXIS_X] < b->at[AXIS_X]; i++) {
			if (!(track->knots[i].causes & PERF_CLOCKS_CAUSE_SLIP))
				widen(track, i, ns);
		}
	}
}

static void check_track(struct clock_track *track)
{
	/* The last spans that were checked may have new witnesses. */
	size_t first = track->nr_checked - min_t(size_t, track->nr_checked, WITNESSES_PER_SIDE);

	for (size_t i = first ?: 1; track->nr_checked < track->nr && i < track->nr; i++) {
		u64 ns = is_line(&track->knots[i]) ? judge(track, i) : 0;

		if (ns && ties_perf_to_raw(track))
			widen_followers(track, &track->knots[i], ns);
		if (ns)
			widen(track, i, ns);
	}
	track->nr_checked = track->nr;
}

void clock_model__check_rates(struct clock_model *model)
{
	struct clock_track *raw;

	if (!model->is_unchecked)
		return;

	raw = clock_model__find(model, CLK_PERF, CLK_MONO_RAW, -1);
	if (raw)
		check_track(raw);

	/* The source of a PTP clock allows for its steps itself. */
	for_each_track(model, track) {
		if (track->clock[AXIS_Y] < CLK_PTP || track->drift_ppb)
			check_track(track);
	}
	model->is_unchecked = false;
}
