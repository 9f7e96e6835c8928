// SPDX-License-Identifier: GPL-2.0
/*
 * Lookups in a track, in either direction. Below, @u is the axis of the
 * question and @v that of the answer.
 */
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <internal/track.h>

struct lookup {
	struct clock_track *track;
	enum clock_axis u, v;
	const struct clock_range *in;
	struct clock_ranges found;
	/* How far the value that the last answer is for lies from in->value. */
	u64 miss;
	bool touches_gap;
};

static s64 add_sat(s64 value, s64 change)
{
	s64 sum;

	if (__builtin_add_overflow(value, change, &sum))
		sum = change;
	return clamp(sum, -CLOCK_TIME_MAX, CLOCK_TIME_MAX);
}

void clock_range__cover(struct clock_range *range, const struct clock_range *other)
{
	range->low = min(range->low, other->low);
	range->high = max(range->high, other->high);
	range->unbounded |= other->unbounded;
}

static bool joins_last(const struct clock_ranges *ranges, const struct clock_range *range)
{
	const struct clock_range *last = &ranges->range[ranges->nr ? ranges->nr - 1 : 0];

	return ranges->nr == CLOCK_MAX_ANSWERS ||
	       (ranges->nr && range->low <= last->high && range->high >= last->low);
}

void clock_ranges__add(struct clock_ranges *ranges, const struct clock_range *range)
{
	if (joins_last(ranges, range))
		clock_range__cover(&ranges->range[ranges->nr - 1], range);
	else
		ranges->range[ranges->nr++] = *range;
}

/* @range answers the part of the question that is @miss away from its value. */
static void found(struct lookup *l, struct clock_range range, u64 miss)
{
	bool joins = joins_last(&l->found, &range);

	range.unbounded |= l->in->unbounded;
	clock_ranges__add(&l->found, &range);
	if (!joins || miss < l->miss) {
		l->found.range[l->found.nr - 1].value = range.value;
		l->miss = miss;
	}
}

/* The part of the question from @first to @last. False if there is none. */
static bool clip(const struct lookup *l, s64 first, s64 last, struct clock_range *part)
{
	if (l->in->high < first || l->in->low > last)
		return false;

	part->low = max(l->in->low, first);
	part->high = min(l->in->high, last);
	part->value = clamp(l->in->value, part->low, part->high);
	return true;
}

static struct ratio slope_of(const struct clock_knot *b, enum clock_axis u)
{
	return ratio__of(clock_span__extent(b, !u), clock_span__extent(b, u));
}

static bool is_line(const struct clock_knot *b)
{
	return b->link == LINK_LINE && clock_span__extent(b, AXIS_X) &&
	       clock_span__extent(b, AXIS_Y);
}

/* The bound of a line's answer for the point @dx after its start. */
static inline u64 line_bound(const struct clock_track_line *line, u64 dx)
{
	u64 lever = mul_div_up(dx, line->width - dx, line->width, line->width);
	u64 bound = line->error_ns + clock_ppb_of(lever, line->wander_ppb);

	/* Rounding adds at most 0.5 ns. Clocks show whole nanoseconds, so that adds no error. */
	if (!line->backwards || !bound)
		return bound;

	/* The true X is up to a bound away from @dx, and the wander can be greater there. */
	bound += clock_ppb_of(bound, 2 * line->wander_ppb);
	return mul_div_up(bound, line->width, line->height, CLOCK_TIME_MAX) + 1;
}

static void make_line(struct clock_track_line *line, const struct clock_knot *b, enum clock_axis u)
{
	*line = (struct clock_track_line) {
		.from		= b[-1].at[u],
		.to		= b[-1].at[!u],
		.slope		= slope_of(b, u),
		.width		= clock_span__extent(b, AXIS_X),
		.height		= clock_span__extent(b, AXIS_Y),
		.error_ns	= clock_span__fixed_error_ns(b),
		.wander_ppb	= b->wander_ppb,
		.backwards	= u == AXIS_Y,
	};
	line->bound = line_bound(line, 0);
}

static inline struct clock_time line_time(const struct clock_track_line *line, s64 at)
{
	struct clock_time time = { clock_track_line__value(line, at), line->bound };

	if (line->wander_ppb)
		time.bound = line_bound(line, line->backwards ? time.value - line->to :
								at - line->from);
	return time;
}

/* The answer to @part, all of which is on @line. */
static inline struct clock_range line_at(const struct clock_track_line *line,
					 const struct clock_range *part)
{
	struct clock_time low = line_time(line, part->low), high = low;
	s64 value = low.value;

	if (part->high != part->low) {
		high = line_time(line, part->high);
		value = clock_track_line__value(line, part->value);
	}
	return (struct clock_range) {
		.value = value,
		.low = add_sat(low.value, -(s64)low.bound),
		.high = add_sat(high.value, high.bound),
	};
}

/* All that is known: the answer is between the two knots. */
static void look_in_box(struct lookup *l, const struct clock_knot *b,
			const struct clock_range *part)
{
	s64 error_ns = clock_span__fixed_error_ns(b);
	struct clock_range range = {
		.value = b[-1].at[l->v],
		.low = add_sat(b[-1].at[l->v], -error_ns),
		.high = add_sat(b->at[l->v], error_ns),
		.unbounded = clock_span__is_unbounded(b),
	};

	if (clock_span__extent(b, l->u))
		range.value += ratio__apply(slope_of(b, l->u), part->value - b[-1].at[l->u]);
	found(l, range, clock_distance(part->value, l->in->value));
}

static void look_on_line(struct lookup *l, const struct clock_knot *b,
			 const struct clock_range *part)
{
	struct clock_track_line line;
	struct clock_range range;

	make_line(&line, b, l->u);
	range = line_at(&line, part);
	range.unbounded = clock_span__is_unbounded(b);
	found(l, range, clock_distance(part->value, l->in->value));
}

/* @part, moved along a line of slope 1 through @knot. */
static struct clock_range move_along(const struct lookup *l, const struct clock_knot *knot,
				     const struct clock_range *part, s64 error_ns)
{
	s64 offset = knot->at[l->v] - knot->at[l->u];

	return (struct clock_range) {
		.value = add_sat(part->value, offset),
		.low = add_sat(add_sat(part->low, offset), -error_ns),
		.high = add_sat(add_sat(part->high, offset), error_ns),
		.unbounded = knot->error_ns == KNOT_ERROR_UNKNOWN,
	};
}

/* Y is on the old line or on the new one. */
static void look_across_step(struct lookup *l, const struct clock_knot *b,
			     const struct clock_range *part)
{
	struct clock_range old = move_along(l, b - 1, part, clock_span__step_error_ns(b));
	struct clock_range new = move_along(l, b, part, clock_span__step_error_ns(b));

	clock_range__cover(&old, &new);
	/* Sources take a point soon after a step, so the old line is the better guess. */
	if (part->value == b->at[AXIS_X])
		old.value = new.value;
	found(l, old, clock_distance(part->value, l->in->value));
}

/* How far in Y each of a step's lines can go before the other takes over. */
static s64 step_reach(const struct clock_knot *b)
{
	return add_sat(clock_span__step_error_ns(b), clock_span__extent(b, AXIS_X));
}

/* From Y to X. The step is anywhere in the span, so each line may have an answer. */
static void look_back_through_step(struct lookup *l, const struct clock_knot *b)
{
	s64 error_ns = clock_span__step_error_ns(b), reach = step_reach(b);
	s64 old = b[-1].at[AXIS_Y], new = b->at[AXIS_Y];
	struct clock_range part;

	if (clip(l, old, add_sat(old, reach), &part))
		found(l, move_along(l, b - 1, &part, error_ns),
		      clock_distance(part.value, l->in->value));
	if (clip(l, add_sat(new, -reach), new, &part))
		found(l, move_along(l, b, &part, error_ns),
		      clock_distance(part.value, l->in->value));

	if (l->in->value > old && l->in->value < new)
		l->found.why_none = b->causes & PERF_CLOCKS_CAUSE_SUSPEND ? CLOCK_ASLEEP :
									     CLOCK_SKIPPED;
}

/* Look in the span that ends in @b. */
static void look_in_span(struct lookup *l, const struct clock_knot *b)
{
	s64 first = b[-1].at[l->u], last = b->at[l->u];
	struct clock_range part;

	if (b->link == LINK_STEP && l->u == AXIS_Y) {
		look_back_through_step(l, b);
		return;
	}
	if (first > last || !clip(l, first, last, &part))
		return;

	if (b->link == LINK_GAP)
		l->touches_gap |= part.high > first && part.low < last;
	else if (b->link == LINK_STEP)
		look_across_step(l, b, &part);
	else if (b->link == LINK_ASLEEP && l->u == AXIS_Y && part.low > first && part.high < last)
		l->found.why_none = CLOCK_ASLEEP;
	else if (is_line(b))
		look_on_line(l, b, &part);
	else
		look_in_box(l, b, &part);
}

/* Look from @first to @last, which lie beyond @end. */
static void look_beyond(struct lookup *l, const struct clock_knot *end, s64 first, s64 last)
{
	s64 error_ns = end->error_ns == KNOT_ERROR_UNKNOWN ? 0 : end->error_ns;
	struct clock_range part;
	u64 distance;

	if (!clip(l, first, last, &part))
		return;

	distance = max(clock_distance(part.low, end->at[l->u]),
		       clock_distance(part.high, end->at[l->u]));
	error_ns += clock_ppb_of(distance, l->track->drift_ppb);
	if (l->track->drift_ppb)
		found(l, move_along(l, end, &part, error_ns),
		      clock_distance(part.value, l->in->value));
	else if (distance && l->track->index[l->u].nr_starts == 1)
		l->touches_gap = true;
}

static bool update_index(struct clock_track *track)
{
	for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
		struct clock_track_index *index = &track->index[axis];

		while (index->nr_starts && index->starts[index->nr_starts - 1] >= track->nr_indexed)
			index->nr_starts--;

		for (size_t i = track->nr_indexed; i < track->nr; i++) {
			const struct clock_knot *b = &track->knots[i];
			size_t *starts;

			if (i && b->link == LINK_STEP)
				track->widest_step = max(track->widest_step, (u64)step_reach(b));
			if (i && b->at[axis] >= b[-1].at[axis])
				continue;

			starts = array__grow(index->starts, index->nr_starts, sizeof(*starts));
			if (!starts)
				return false;
			index->starts = starts;
			starts[index->nr_starts++] = i;
		}
	}
	track->nr_indexed = track->nr;
	return true;
}

/* False if @track is empty, or if there is no memory for its index. */
static bool is_ready(struct clock_track *track)
{
	return track->nr && (track->nr_indexed == track->nr || update_index(track));
}

/* A step can have answers to questions that are this far outside its own span. */
static s64 margin(const struct clock_track *track, enum clock_axis u)
{
	return u == AXIS_Y ? track->widest_step : 0;
}

size_t clock_knots__search(const struct clock_knot *knots, enum clock_axis u, size_t first,
			   size_t end, s64 value)
{
	while (first < end) {
		size_t middle = first + (end - first) / 2;

		if (knots[middle].at[u] < value)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static void look_in_stretch(struct lookup *l, size_t start, size_t end)
{
	s64 low = add_sat(l->in->low, -margin(l->track, l->u));
	s64 high = add_sat(l->in->high, margin(l->track, l->u));
	const struct clock_knot *knots = l->track->knots;

	if (start)
		look_in_span(l, &knots[start]);

	for (size_t i = clock_knots__search(knots, l->u, start + 1, end, low);
	     i < end && knots[i - 1].at[l->u] <= high; i++)
		look_in_span(l, &knots[i]);
}

/* False if add_sat() has clamped @range, which then may not hold the truth. */
static bool is_whole(const struct clock_range *range)
{
	return range->low > -CLOCK_TIME_MAX && range->high < CLOCK_TIME_MAX;
}

void clock_track__lookup(struct clock_track *track, enum clock_axis axis,
			 const struct clock_range *in, struct clock_ranges *out)
{
	const struct clock_knot *first = track->knots, *last = clock_track__last(track);
	const struct clock_track_index *index = &track->index[axis];
	struct lookup l = { .track = track, .u = axis, .v = !axis, .in = in };

	if (!is_ready(track))
		return;

	look_beyond(&l, first, -CLOCK_TIME_MAX, first->at[axis]);
	for (size_t i = 0; i < index->nr_starts; i++)
		look_in_stretch(&l, index->starts[i],
				i + 1 < index->nr_starts ? index->starts[i + 1] : track->nr);
	look_beyond(&l, last, last->at[axis], CLOCK_TIME_MAX);

	if (l.touches_gap && index->nr_starts == 1 && l.found.nr)
		return;

	if (l.found.why_none != CLOCK_UNKNOWN)
		out->why_none = l.found.why_none;
	for (int i = 0; i < l.found.nr; i++) {
		if (is_whole(&l.found.range[i]))
			clock_ranges__add(out, &l.found.range[i]);
	}
}

/* Can clock_track_line__quick() answer all along @line, with no overflow and no clamping? */
static bool is_quick(const struct clock_track_line *line)
{
	s64 worst = line->bound + (line->wander_ppb ? LINE_QUICK_WIDTH : 0);
	struct clock_range all = {
		.low = add_sat(clock_track_line__value(line, line->first), -worst),
		.high = add_sat(clock_track_line__value(line, line->first + line->nr - 1), worst),
	};

	if (line->wander_ppb && (line->backwards || line->width > LINE_QUICK_WIDTH))
		return false;
	return is_whole(&all);
}

/* Whether @line is all that its track has to say about @at. */
static bool owns(const struct clock_track_line *line, s64 at)
{
	return (u64)at - line->first < line->nr;
}

/* Move the index to the line that @value is on, if there is one. */
static void seek_line(struct clock_track *track, enum clock_axis u, s64 value)
{
	struct clock_track_index *index = &track->index[u];
	const struct clock_knot *knots = track->knots, *b;
	size_t span = index->span + 1;
	s64 first, last;

	/* A clock that was set back can have several answers, which takes the full lookup. */
	if (!is_ready(track) || index->nr_starts != 1)
		return;

	if (span >= track->nr || value <= knots[span - 1].at[u] || value > knots[span].at[u])
		span = clock_knots__search(knots, u, 1, track->nr, value);
	if (span == track->nr)
		return;

	b = &knots[span];
	first = add_sat(b[-1].at[u], margin(track, u) + 1);
	last = add_sat(b->at[u], -margin(track, u) - 1);
	if (value < first || value > last || !is_line(b) || clock_span__is_unbounded(b))
		return;

	index->span = span;
	make_line(&index->line, b, u);
	index->line.first = first;
	index->line.nr = last - first + 1;
	index->line.nr_quick = is_quick(&index->line) ? index->line.nr : 0;
}

bool clock_track__lookup_on_line(struct clock_track *track, enum clock_axis axis,
				 struct clock_range *range)
{
	const struct clock_track_line *line = &track->index[axis].line;
	struct clock_range answer;

	if (!owns(line, range->low))
		seek_line(track, axis, range->low);
	if (range->unbounded || !owns(line, range->low) || !owns(line, range->high))
		return false;

	answer = line_at(line, range);
	if (!is_whole(&answer))
		return false;

	/* Field by field: copying the struct stalls on the stores that have just filled it. */
	range->value = answer.value;
	range->low = answer.low;
	range->high = answer.high;
	return true;
}
