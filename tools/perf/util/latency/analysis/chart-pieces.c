// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's turns and samples become pieces. A turn's ends are exact. A sample
 * is an instant, and stands for the time on the CPU that is nearest to it.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/array.h>

#include "chart.h"

/* For an event with no period in time, such as every so many cycles. */
#define DEFAULT_PERIOD_NS	NSEC_PER_MSEC

struct cutter {
	const struct chart *chart;
	struct chart_lane *lane;
	/* The first sample that is still to place. */
	size_t next;
	/* The stack of the last turn, at its end. */
	u32 stack;
	/* For how much more time on a CPU the last sample can stand. */
	s64 spare_ns;
	s64 usual_period_ns;
};

static int add_piece(struct cutter *cutter, struct chart_piece piece)
{
	struct chart_lane *lane = cutter->lane;
	struct chart_piece *last = lane->nr_pieces ? &lane->pieces[lane->nr_pieces - 1] : NULL;
	struct chart_piece *pieces;

	piece.start = max(piece.start, last ? last->end : cutter->chart->first);
	piece.end = min(piece.end, cutter->chart->last);
	if (piece.start >= piece.end)
		return 0;

	if (last && last->end == piece.start && last->stack == piece.stack &&
	    last->state == STATE_RUNNING && piece.state == STATE_RUNNING) {
		last->end = piece.end;
		last->nr_samples += piece.nr_samples;
		return 0;
	}

	pieces = array__grow(lane->pieces, lane->nr_pieces, sizeof(*pieces));
	if (!pieces)
		return -ENOMEM;
	lane->pieces = pieces;
	pieces[lane->nr_pieces++] = piece;
	return 0;
}

static int add_running(struct cutter *cutter, s64 start, s64 end, u32 stack, u32 nr_samples)
{
	return add_piece(cutter, (struct chart_piece) {
		.start = start,
		.end = end,
		.state = STATE_RUNNING,
		.stack = stack,
		.nr_samples = nr_samples,
	});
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

/* Place the samples from @start to @end. If the thread @is_running, it is so throughout. */
static int add_samples(struct cutter *cutter, s64 start, s64 end, bool is_running)
{
	const struct chart_samples *samples = &cutter->lane->on_cpu;
	size_t first, stop;

	while (cutter->next < samples->nr && samples->sample[cutter->next].time < start)
		cutter->next++;
	first = cutter->next;
	while (cutter->next < samples->nr && samples->sample[cutter->next].time <= end)
		cutter->next++;
	stop = cutter->next;

	/* It was only preempted, and its next sample is not due yet. */
	if (is_running && first == stop && end - start <= cutter->spare_ns) {
		cutter->spare_ns -= end - start;
		return add_running(cutter, start, end, cutter->stack, 0);
	}

	cutter->stack = 0;
	cutter->spare_ns = 0;
	for (size_t i = first; i < stop; i++) {
		const struct chart_sample *sample = &samples->sample[i];
		s64 period_ns = sample->period_ns ?: cutter->usual_period_ns, time = sample->time;
		s64 before = i > first ? sample[-1].time : is_running ? start : 0;
		s64 after = i + 1 < stop ? sample[1].time : is_running ? end : CLOCK_TIME_MAX;
		s64 from = time - reach_ns(time - before, period_ns, i > first);
		s64 to = time + reach_ns(after - time, period_ns, i + 1 < stop);

		if ((is_running && add_running(cutter, start, from, 0, 0)) ||
		    add_running(cutter, max(from, start), min(to, end), sample->stack, 1))
			return -ENOMEM;
		cutter->stack = to == end ? sample->stack : 0;
		cutter->spare_ns = period_ns - (end - time);
	}
	return is_running ? add_running(cutter, start, end, 0, 0) : 0;
}

static int add_turn(struct cutter *cutter, size_t index)
{
	const struct timeline *thread = cutter->lane->thread;
	const struct chart_wait *wait = &cutter->lane->waits[index];
	const struct turn *turn = &thread->turns[index];
	s64 end = index + 1 < thread->nr_turns ? turn[1].time : CLOCK_TIME_MAX;

	if (turn->state == STATE_RUNNING || turn->state == STATE_UNKNOWN)
		return add_samples(cutter, turn->time, end, turn->state == STATE_RUNNING);

	/* A thread that waits for a CPU is where it last was. One that blocks has moved on. */
	if (wait->stack || turn->state == STATE_BLOCKED) {
		cutter->stack = wait->stack;
		cutter->spare_ns = 0;
	}
	return add_piece(cutter, (struct chart_piece) {
		.start = turn->time,
		.end = end,
		.state = turn->state,
		.stack = cutter->stack,
		.wait = turn->state == STATE_BLOCKED ? wait : NULL,
	});
}

/* The median of the times between samples, to a power of two; not above the default. */
static s64 usual_period_ns(const struct chart_samples *samples)
{
	s64 period_ns;

	if (!samples->nr || samples->sample->period_ns)
		return DEFAULT_PERIOD_NS;

	for (period_ns = DEFAULT_PERIOD_NS; period_ns > 1; period_ns /= 2) {
		size_t nr_shorter = 0;

		for (size_t i = 1; i < samples->nr; i++)
			nr_shorter += samples->sample[i].time - samples->sample[i - 1].time <
				      period_ns / 2;
		if (nr_shorter <= samples->nr / 2)
			break;
	}
	return period_ns;
}

static int cut_lane(const struct chart *chart, struct chart_lane *lane)
{
	const struct timeline *thread = lane->thread;
	struct cutter cutter = {
		.chart = chart, .lane = lane, .usual_period_ns = usual_period_ns(&lane->on_cpu),
	};
	int err = add_samples(&cutter, 0, thread->nr_turns ? thread->turns[0].time - 1 :
							     CLOCK_TIME_MAX, false);

	for (size_t i = 0; !err && i < thread->nr_turns; i++)
		err = add_turn(&cutter, i);
	return err;
}

int chart__make_pieces(struct chart *chart)
{
	/* A single instant needs some width too. */
	if (chart->last == chart->first)
		chart->last += NSEC_PER_USEC;

	for (size_t i = 0; i < chart->nr_lanes; i++) {
		if (chart->lanes[i]->thread && cut_lane(chart, chart->lanes[i]))
			return chart__out_of_memory();
	}
	return 0;
}
