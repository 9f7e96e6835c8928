// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's slices and samples become pieces. A slice's ends are exact. A sample is an instant,
 * and is drawn over the time on the CPU that is nearest to it.
 */
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "timeline.h"

struct cutter {
	const struct timeline *timeline;
	struct lane *lane;
	/* The stack of the last slice, at its end. */
	const struct stack *stack;
	/* That of the last sample, and for how much more time on a CPU it can stand. */
	const struct stack *sampled;
	s64 spare_ns;
};

static const struct stack *shown(const struct cutter *cutter, u32 stack_ref)
{
	const struct stack *stack = stacks__get(cutter->timeline->model->stacks, stack_ref);

	return stack ? stack->shown : NULL;
}

static int add_piece(struct cutter *cutter, struct piece piece)
{
	struct lane *lane = cutter->lane;
	struct piece *last = lane->nr_pieces ? &lane->pieces[lane->nr_pieces - 1] : NULL;

	piece.start = max(piece.start, last ? last->end : cutter->timeline->first);
	piece.end = min(piece.end, cutter->timeline->last);
	if (piece.start >= piece.end)
		return 0;

	if (last && last->end == piece.start && last->stack == piece.stack &&
	    last->state == piece.state && piece__is_on_cpu(&piece)) {
		last->end = piece.end;
		last->nr_samples += piece.nr_samples;
		return 0;
	}

	if (!array__push(lane->pieces, lane->nr_pieces))
		return -ENOMEM;
	lane->pieces[lane->nr_pieces - 1] = piece;
	return 0;
}

/* Time on a CPU that no sample stands for. */
static int add_running(struct cutter *cutter, s64 start, s64 end, const struct stack *stack)
{
	return add_piece(cutter, (struct piece) { start, end, STATE_RUNNING, stack, 0, NULL });
}

/*
 * How far a sample reaches towards something @distance_ns away: to the middle if
 * that is a sample, all the way if it is a switch. Timers jitter, so up to two
 * periods count as near. Beyond that, it keeps to its own period.
 */
static s64 reach_ns(s64 distance_ns, s64 period_ns, bool is_sample)
{
	if (distance_ns > 2 * period_ns)
		return DIV_ROUND_UP(period_ns, 2);
	return is_sample ? DIV_ROUND_UP(distance_ns, 2) : distance_ns;
}

/* Place the samples of a @slice that is running or unknown. */
static int add_samples(struct cutter *cutter, const struct slice *slice)
{
	const struct samples *samples = &cutter->lane->thread->samples;
	s64 start = slice->start, end = slice__end(slice);
	const struct sample *first = samples__from(samples, max(start, cutter->timeline->first));
	const struct sample *stop = samples__from(samples, min(end, cutter->timeline->last + 1));
	bool is_running = slice->state == STATE_RUNNING;

	/* It was only preempted, and its next sample is not due yet. */
	if (is_running && first == stop && end - start <= cutter->spare_ns) {
		cutter->spare_ns -= end - start;
		cutter->stack = cutter->sampled;
		return add_running(cutter, start, end, cutter->stack);
	}

	cutter->stack = NULL;
	cutter->spare_ns = 0;
	for (const struct sample *sample = first; sample < stop; sample++) {
		const struct stack *stack = shown(cutter, sample->stack_ref);
		bool has_before = sample > first, has_after = sample + 1 < stop;
		s64 period_ns = sample->value, time = sample->time;
		s64 before = has_before ? sample[-1].time : is_running ? start : 0;
		s64 after = has_after ? sample[1].time : is_running ? end : CLOCK_TIME_MAX;
		s64 from = time - reach_ns(time - before, period_ns, has_before);
		s64 to = time + reach_ns(after - time, period_ns, has_after);
		struct piece piece = {
			max(from, start), min(to, end), slice->state, stack, 1, NULL,
		};

		if ((is_running && add_running(cutter, start, from, NULL)) ||
		    add_piece(cutter, piece))
			return -ENOMEM;
		cutter->stack = to == end ? stack : NULL;
		cutter->sampled = stack;
		cutter->spare_ns = is_running ? 2 * period_ns - (end - time) : 0;
	}
	return is_running ? add_running(cutter, start, end, NULL) : 0;
}

static int add_slice(struct cutter *cutter, const struct slice *slice)
{
	struct lane *lane = cutter->lane;

	if (slice->sum && slice->start < cutter->timeline->last) {
		if (!array__push(lane->sums, lane->nr_sums))
			return -ENOMEM;
		lane->sums[lane->nr_sums - 1] = slice;
	}
	if (slice->state == STATE_RUNNING || slice->state == STATE_UNKNOWN)
		return add_samples(cutter, slice);

	/* A thread that waits for a CPU is where it last was. One that blocks has moved on. */
	if (slice->stack_ref || slice->state == STATE_BLOCKED)
		cutter->stack = shown(cutter, slice->stack_ref);
	if (slice->state == STATE_BLOCKED)
		cutter->spare_ns = 0;
	if (slice->wake)
		shown(cutter, slice->wake->stack_ref);
	return add_piece(cutter, (struct piece) {
		slice->start, slice__end(slice), slice->state, cutter->stack, 0,
		slice->wake ? slice : NULL,
	});
}

int timeline__cut_pieces(void *data)
{
	struct timeline *timeline = data;

	for (struct lane *lane = timeline->lanes; lane < timeline->lanes + timeline->nr_lanes;
	     lane++) {
		struct cutter cutter = { .timeline = timeline, .lane = lane };
		const struct model_thread *thread = lane->thread;

		if (!thread)
			continue;

		lane->nr_pieces = 0;
		lane->nr_sums = 0;
		for_each_slice(slice, thread, timeline->first, timeline->last + 1) {
			if (add_slice(&cutter, slice))
				return -ENOMEM;
		}

		lane->events.at = (struct sample *)samples__from(&thread->events, timeline->first);
		lane->events.nr =
			samples__from(&thread->events, timeline->last + 1) - lane->events.at;
		for (size_t i = 0; i < lane->events.nr; i++)
			shown(&cutter, lane->events.at[i].stack_ref);
	}
	return slowest__analyse(timeline->slowest);
}
