// SPDX-License-Identifier: GPL-2.0
/*
 * The wall clock of a recording becomes straight segments, which need no engine to read.
 *
 * Between two knots the engine's answer is a line and its bound is concave, so
 * three probes describe both. Near a break neither holds: there the span is
 * halved until it does. Then neighbours that lie on one line are joined.
 */
#include <errno.h>
#include <inttypes.h>
#include <clocks/array.h>
#include <clocks/payload.h>
#include <clocks/summary.h>
#include <clocks/text.h>
#include <clocks/wide.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/clocks/recording.h"
#include "util/clocks/view.h"
#include "util/debug.h"
#include "util/time-utils.h"
#include "load.h"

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
	struct wall *wall;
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
		probe.offset_s = clock_zone__offset_s(clock_recording__zone(recording),
						      probe.wall.value);
	builder->probes_left--;
	return probe;
}

/* How far @realtime_ns at @time is from the line of @segment, which must rise. */
static u64 off_line(const struct wall_segment *segment, s64 time, s64 realtime_ns)
{
	return clock_distance(wall_segment__realtime_ns(segment, time), realtime_ns);
}

static bool join(struct builder *builder, struct wall_segment *last,
		 const struct wall_segment *next)
{
	u64 tightest = min(builder->tightest, next->bound), off_ns;
	struct wall_segment both = *last;

	if (next->first > last->last + 1 || next->offset_s != last->offset_s ||
	    next->last_realtime_ns < last->first_realtime_ns)
		return false;

	both.last = next->last;
	both.last_realtime_ns = next->last_realtime_ns;
	off_ns = max(off_line(&both, last->last, last->last_realtime_ns),
		     off_line(&both, next->first, next->first_realtime_ns));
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
	struct wall *wall = builder->wall;

	if (wall->nr_segments && join(builder, &wall->segments[wall->nr_segments - 1], segment))
		return 0;
	if (!array__push(wall->segments, wall->nr_segments))
		return -ENOMEM;
	wall->segments[wall->nr_segments - 1] = *segment;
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

static bool knot_time(struct clock_recording *recording, const struct clock_track *track,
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
	if (!array__push(times->time, times->nr))
		return -ENOMEM;
	times->time[times->nr - 1] = time;
	return 0;
}

static int add_knots(struct times *times, struct clock_recording *recording,
		     struct clock_model *model, s64 first, s64 last)
{
	clock_model__for_each_track(model, track) {
		const struct clock_knot *knots = clock_track__knots(track);

		for (size_t j = 0; j < clock_track__nr(track); j++) {
			s64 time;

			if (knot_time(recording, track, &knots[j], &time) &&
			    time > first && time < last && times__add(times, time))
				return -ENOMEM;
		}
	}
	return 0;
}

static int add_segments(struct wall *wall, struct clock_recording *recording, s64 first, s64 last)
{
	struct builder builder = { .wall = wall, .recording = recording };
	struct times times = { };
	int err;

	zfree(&wall->segments);
	wall->nr_segments = 0;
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

static void describe(const struct clock_break *brk, char *text, size_t size)
{
	const char *clock = clk__name(clock_track__clock(brk->track, AXIS_Y));
	char causes[CLOCK_TEXT_MAX], step[CLOCK_TEXT_MAX];
	u64 ppb = clock_distance(brk->rate.ppb, 0);

	clock_causes__names(brk->after->causes, causes, sizeof(causes));
	*clock_text__seconds(step, brk->step.value, 9) = '\0';

	if (brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY && !brk->has_rate)
		scnprintf(text, size, "%s: %s", causes, clock);
	else if (brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY)
		scnprintf(text, size, "%s: %s %c%" PRIu64 ".%03" PRIu64 " ppm", causes, clock,
			  brk->rate.ppb < 0 ? '-' : '+', ppb / 1000, ppb % 1000);
	else if (brk->step.bound == CLOCK_BOUND_UNKNOWN)
		scnprintf(text, size, "%s: %s %s%s s, bound unknown", causes, clock,
			  brk->step.value < 0 ? "" : "+", step);
	else
		scnprintf(text, size, "%s: %s %s%s s, within %" PRIu64 " ns", causes, clock,
			  brk->step.value < 0 ? "" : "+", step, brk->step.bound);
}

static int add_break(struct model *model, struct clock_recording *recording,
		     const struct clock_break *brk, s64 first, s64 last)
{
	struct wall *wall = &model->wall;
	char text[3 * CLOCK_TEXT_MAX];
	struct wall_break *new;
	s64 before, after;

	if (!knot_time(recording, brk->track, brk->before, &before) ||
	    !knot_time(recording, brk->track, brk->after, &after)) {
		wall->has_unplaced_breaks = true;
		return 0;
	}
	if (max(before, after) < first || min(before, after) > last)
		return 0;

	describe(brk, text, sizeof(text));
	new = array__push(wall->breaks, wall->nr_breaks);
	if (new)
		*new = (struct wall_break) {
			min(before, after), max(before, after), model__name(model, text),
			brk->after->causes == PERF_CLOCKS_CAUSE_FREQUENCY,
		};
	return new && new->text ? 0 : -ENOMEM;
}

int model__load_wall(struct model *model, struct perf_session *session, s64 first, s64 last)
{
	struct clock_recording *recording = perf_session__clocks(session);
	int err = first <= last ? add_segments(&model->wall, recording, first, last) : 0;
	struct clock_break *breaks;
	ssize_t nr = clock_summary__breaks(clock_recording__best_model(recording), &breaks);

	for (ssize_t i = 0; !err && i < nr; i++)
		err = add_break(model, recording, &breaks[i], first, last);
	free(breaks);

	model->wall.clk = clock_recording__time_clock(recording);
	model->wall.has_reference = clock_recording__has_reference(recording);
	return err || nr < 0 ? latency__out_of_memory() : 0;
}

void model__extent(const struct model *model, struct perf_session *session, s64 *first, s64 *last)
{
	if (!clock_recording__extent(perf_session__clocks(session), first, last)) {
		*first = CLOCK_TIME_MAX;
		*last = 0;
	}
	*first = min(*first, model->first ?: CLOCK_TIME_MAX);
	*last = max(*last, model->last);
}

/* Both narrow @first and @last to the first window, and return how many there are, or -1. */
static int wall_window(struct model *model, struct perf_session *session,
		       const struct clock_view *view, s64 *first, s64 *last)
{
	const struct clock_window *window = view->windows.window;

	if (add_segments(&model->wall, perf_session__clocks(session), *first, *last))
		return latency__out_of_memory();
	if (!wall__find(&model->wall, window->first_ns, window->last_ns, first, last))
		*last = 0;
	return view->windows.nr;
}

static int sample_window(struct perf_session *session, const char *time_str, s64 *first, s64 *last)
{
	struct perf_time_interval *ranges;
	int size, nr;

	if (perf_time__parse_for_ranges(time_str, session, &ranges, &size, &nr))
		return -1;

	*first = ranges->start > CLOCK_TIME_MAX ? CLOCK_TIME_MAX :
						  max_t(s64, *first, ranges->start);
	*last = min_t(u64, (ranges->end ?: UINT64_MAX), *last);
	free(ranges);
	return nr;
}

int model__find_window(struct model *model, struct perf_session *session,
		       const struct clock_view *view, const char *time_str, s64 *first, s64 *last)
{
	const char *text = time_str ?: view->time_str;
	int nr;

	if (!text)
		return 0;

	model__extent(model, session, first, last);
	nr = time_str ? sample_window(session, time_str, first, last) :
			wall_window(model, session, view, first, last);
	if (nr == 1 && *first < *last)
		return 0;
	if (nr >= 0)
		pr_err("--time %s: %s.\n", text,
		       nr > 1 ? "give one window" : "the recording has no such time");
	return -1;
}
