// SPDX-License-Identifier: GPL-2.0
/*
 * Between two knots the engine's answer is a line and its bound is concave, so
 * three probes describe both. Near a break neither holds: there the span is
 * halved until it does. Then neighbours that lie on one line are joined.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <clocks/array.h>
#include <clocks/wide.h>

#include "util/clocks/recording.h"
#include "wall.h"

/* Each hop of a conversion rounds, and so does the reader. */
#define ROUNDING_NS	2
/* Between two knots. What needs more stays unknown. */
#define MAX_PROBES	4096

struct probe {
	s64 time;
	bool known;
	struct clock_time wall;
	s32 offset_s;
};

struct builder {
	struct wall_axis *axis;
	struct clock_recording *recording;
	/* The least bound of those that were joined into the last segment. */
	u64 tightest;
	int probes_left;
};

static struct probe probe_at(struct builder *builder, s64 time)
{
	struct clock_recording *recording = builder->recording;
	struct probe probe = { .time = time };

	probe.known = clock_recording__time(recording, time, -1, CLK_REALTIME, &probe.wall);
	if (probe.known)
		probe.offset_s = clock_zone__offset_s(clock_recording__zone(recording), probe.wall.value);
	builder->probes_left--;
	return probe;
}

/* How far @wall_ns at @time is from the line of @segment, which must rise. */
static u64 off_line(const struct wall_segment *segment, s64 time, s64 wall_ns)
{
	u64 rise_ns = 0;

	if (time > segment->first)
		rise_ns = mul_div_up(segment->last_ns - segment->first_ns, time - segment->first,
				     segment->last - segment->first, UINT64_MAX);
	return clock_distance(segment->first_ns + rise_ns, wall_ns);
}

static bool join(struct builder *builder, struct wall_segment *last,
		 const struct wall_segment *next)
{
	u64 tightest = min(builder->tightest, next->bound), off_ns;
	struct wall_segment both = *last;

	if (next->first > last->last + 1 || next->offset_s != last->offset_s ||
	    next->last_ns < last->first_ns)
		return false;

	both.last = next->last;
	both.last_ns = next->last_ns;
	off_ns = max(off_line(&both, last->last, last->last_ns),
		     off_line(&both, next->first, next->first_ns));
	both.bound = clock_bound__add(max(last->bound, next->bound), off_ns + 1);
	if (tightest == CLOCK_BOUND_UNKNOWN ? off_ns > ROUNDING_NS :
					      both.bound - tightest > tightest / 4 + 8)
		return false;

	*last = both;
	builder->tightest = tightest;
	return true;
}

static int add(struct builder *builder, const struct wall_segment *segment)
{
	struct wall_axis *axis = builder->axis;
	struct wall_segment *segments;

	if (axis->nr && join(builder, &axis->segments[axis->nr - 1], segment))
		return 0;

	segments = array__grow(axis->segments, axis->nr, sizeof(*segments));
	if (!segments)
		return -ENOMEM;
	axis->segments = segments;
	segments[axis->nr++] = *segment;
	builder->tightest = segment->bound;
	return 0;
}

/* Make one segment of the probes at both ends and in the middle, if they agree. */
static bool fit(const struct probe *a, const struct probe *middle, const struct probe *b,
		struct wall_segment *segment)
{
	u64 low = min(a->wall.bound, b->wall.bound), high = max(a->wall.bound, b->wall.bound);
	u64 centre = middle->wall.bound, off_ns;

	*segment = (struct wall_segment) {
		a->time, b->time, a->wall.value, b->wall.value, CLOCK_BOUND_UNKNOWN, a->offset_s,
	};
	if (!a->known || !middle->known || !b->known || a->offset_s != b->offset_s ||
	    b->wall.value < a->wall.value)
		return false;

	off_ns = off_line(segment, middle->time, middle->wall.value);
	if (high > CLOCK_TIME_MAX || centre > CLOCK_TIME_MAX)
		return min(low, centre) > CLOCK_TIME_MAX && off_ns <= ROUNDING_NS;
	if (off_ns > centre + ROUNDING_NS || high > 2 * centre + ROUNDING_NS)
		return false;

	/* A concave function stays below the line from either end through its middle. */
	segment->bound = max(high, 2 * centre - min(low, centre));
	segment->bound = clock_bound__add(segment->bound, 2 * off_ns + ROUNDING_NS);
	return true;
}

static int cover(struct builder *builder, const struct probe *a, const struct probe *b)
{
	struct probe middle = probe_at(builder, a->time + (b->time - a->time) / 2), next;
	struct wall_segment segment;

	if (fit(a, &middle, b, &segment))
		return add(builder, &segment);
	if (a->time == b->time || builder->probes_left < 0 ||
	    (!a->known && !middle.known && !b->known))
		return 0;

	next = probe_at(builder, middle.time + 1);
	return cover(builder, a, &middle) ?: cover(builder, &next, b);
}

bool wall_axis__knot_time(struct clock_recording *recording, const struct clock_track *track,
			  const struct clock_knot *knot, s64 *time)
{
	int axis = clock_track__clock(track, AXIS_Y) == clock_recording__time_clock(recording);
	u64 found;

	if (!clock_recording__to_sample_time(recording, clock_track__clock(track, axis),
					     knot->at[axis], &found))
		return false;
	*time = found;
	return true;
}

struct times {
	s64 *time;
	size_t nr;
};

static int times__add(struct times *times, s64 time)
{
	s64 *more = array__grow(times->time, times->nr, sizeof(*more));

	if (!more)
		return -ENOMEM;
	times->time = more;
	more[times->nr++] = time;
	return 0;
}

static int add_knots(struct times *times, struct clock_recording *recording,
		     struct clock_model *model, s64 first, s64 last)
{
	clock_model__for_each_track(model, track) {
		const struct clock_knot *knots = clock_track__knots(track);

		for (size_t j = 0; j < clock_track__nr(track); j++) {
			s64 time;

			if (wall_axis__knot_time(recording, track, &knots[j], &time) &&
			    time > first && time < last && times__add(times, time))
				return -ENOMEM;
		}
	}
	return 0;
}

static int earliest_first(const void *left, const void *right)
{
	const s64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int wall_axis__build(struct wall_axis *axis, struct clock_recording *recording, s64 first, s64 last)
{
	struct builder builder = { .axis = axis, .recording = recording };
	struct times times = { };
	int err;

	wall_axis__exit(axis);
	if (!(clock_recording__known(recording) & CLK_BIT(CLK_REALTIME)))
		return 0;

	/* No track may appear while the knots are listed. */
	clock_recording__carried(recording);
	err = times__add(&times, first) ?: times__add(&times, last + 1) ?:
	      add_knots(&times, recording, clock_recording__model(recording), first, last) ?:
	      add_knots(&times, recording, clock_recording__carried(recording), first, last);
	if (!err)
		qsort(times.time, times.nr, sizeof(*times.time), earliest_first);

	for (size_t i = 1; !err && i < times.nr; i++) {
		struct probe a, b;

		if (times.time[i] == times.time[i - 1])
			continue;
		a = probe_at(&builder, times.time[i - 1]);
		b = probe_at(&builder, times.time[i] - 1);
		builder.probes_left = MAX_PROBES;
		err = cover(&builder, &a, &b);
	}
	free(times.time);
	return err;
}

void wall_axis__exit(struct wall_axis *axis)
{
	zfree(&axis->segments);
	axis->nr = 0;
}

static s64 time_of(const struct wall_segment *segment, s64 wall_ns)
{
	if (wall_ns <= segment->first_ns)
		return segment->first;
	if (wall_ns >= segment->last_ns)
		return segment->last;
	return segment->first + mul_div_up(segment->last - segment->first,
					   wall_ns - segment->first_ns,
					   segment->last_ns - segment->first_ns, UINT64_MAX);
}

bool wall_axis__find(const struct wall_axis *axis, s64 first_ns, s64 last_ns, s64 *first, s64 *last)
{
	bool found = false;

	for (size_t i = 0; i < axis->nr; i++) {
		const struct wall_segment *segment = &axis->segments[i];

		if (segment->first_ns > last_ns || segment->last_ns < first_ns)
			continue;
		if (!found)
			*first = time_of(segment, first_ns);
		*last = time_of(segment, last_ns);
		found = true;
	}
	return found;
}
