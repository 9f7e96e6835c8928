// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "../../debug.h"
#include "../../sample.h"
#include "../../session.h"
#include "../../tsc.h"
#include "../recording.h"
#include "output.h"
#include "trace.h"

/* After these the perf clock can be another function of the counter. */
#define COUNTER_CAUSES	(PERF_CLOCKS_CAUSE_SUSPEND | PERF_CLOCKS_CAUSE_PERF_CLOCK)

struct clock_trace *perf_session__trace(struct perf_session *session)
{
	if (!session->trace)
		session->trace = calloc(1, sizeof(*session->trace));
	return session->trace;
}

void clock_trace__delete(struct clock_trace *trace)
{
	if (!trace)
		return;

	clock_ticks__exit(&trace->ticks);
	clock_lanes__exit(&trace->lanes);
	free(trace);
}

int clock_trace__open(struct perf_session *session, enum clock_trace_kind kind,
		      struct perf_tsc_conversion *tc)
{
	struct clock_trace *trace = perf_session__trace(session);

	if (!trace || !perf_session__clocks(session))
		return -ENOMEM;
	if (trace->kind) {
		pr_err("The file describes its hardware trace twice.\n");
		return -EINVAL;
	}

	trace->kind = kind;
	trace->recording = perf_session__clocks(session);
	trace->tc = tc;
	trace->break_ns = CLOCK_TIME_MAX;

	if (!tc)
		trace->no_conversion = clock_ticks__init(&trace->ticks, trace->recording);
	if (tc && clock_recording__facts(trace->recording)->has_user_pairs)
		pr_warning("--clock-ref: the trace has the counter of the system clocks, so its pairs are not used.\n");

	return clock_trace__choose_clock(session);
}

/* The perf clock before the first break in @track that can concern the counter. */
static s64 first_break_ns(const struct clock_track *track)
{
	bool of_counter = clock_track__clock(track, AXIS_X) == CLK_COUNTER;
	const struct clock_knot *knots = clock_track__knots(track);
	enum clock_axis axis = of_counter ? AXIS_Y : AXIS_X;

	if (clock_track__clock(track, axis) != CLK_PERF)
		return CLOCK_TIME_MAX;

	for (size_t i = 1; i < clock_track__nr(track); i++) {
		if (knots[i].causes & COUNTER_CAUSES || (of_counter && knots[i].link == LINK_GAP))
			return knots[i - 1].at[axis];
	}
	return CLOCK_TIME_MAX;
}

/* The sync points of a pipe keep coming, so look again when there are more. */
static void find_break(struct clock_trace *trace)
{
	struct clock_model *model = clock_recording__model(trace->recording);
	size_t nr_knots = 0;

	if (trace->nr_decoded > 1 && !clock_recording__is_stream(trace->recording))
		return;

	clock_model__for_each_track(model, track)
		nr_knots += clock_track__nr(track);
	if (nr_knots == trace->nr_knots_seen)
		return;
	trace->nr_knots_seen = nr_knots;

	clock_model__for_each_track(model, track)
		trace->break_ns = min(trace->break_ns, first_break_ns(track));
}

/*
 * The decoder has the conversion from the start of the recording. Go back to
 * the counter, and let the sync points say what the perf clock showed.
 */
static void cross_break(struct clock_trace *trace, int cpu, struct clock_time *time)
{
	struct clock_time cycles = { perf_time_to_tsc(time->value, trace->tc), 0 };
	/* The way back to the counter rounds down, and so did the decoder. */
	u64 rounding_ns = ((u64)trace->tc->time_mult >> trace->tc->time_shift) + 2;
	struct clock_answer answer = { };

	if (clock_recording__meta(trace->recording)->counter)
		clock_recording__convert(trace->recording, CLK_COUNTER, CLK_PERF, cpu, cycles,
					 &answer);

	if (answer.status == CLOCK_KNOWN) {
		answer.time[0].bound = clock_bound__add(answer.time[0].bound, rounding_ns);
		if (clock_distance(answer.time[0].value, time->value) > answer.time[0].bound)
			*time = answer.time[0];
	} else if (answer.status != CLOCK_UNKNOWN || time->value >= trace->break_ns) {
		time->bound = CLOCK_BOUND_UNKNOWN;
	}
}

static void keep_order(struct clock_trace *trace, const struct perf_sample *sample, u64 stamp,
		       struct clock_time *time)
{
	struct clock_lane_key key = clock_lane_key__decoded(sample->cpu, sample->tid);
	struct clock_lane *lane = clock_lanes__get(&trace->lanes, key);

	if (!lane)
		return;

	if ((u64)time->value > lane->time) {
		lane->time = time->value;
		lane->stamp = stamp ?: lane->stamp;
		return;
	}

	if (stamp && stamp < lane->stamp && (u64)time->value < lane->time) {
		trace->behind_ns = lane->time - time->value;
		trace->worst_behind_ns = max(trace->worst_behind_ns, trace->behind_ns);
		trace->nr_behind++;
		time->bound = clock_bound__add(time->bound, trace->behind_ns);
	}
	time->value = lane->time;
}

static bool convert(struct clock_trace *trace, const struct perf_sample *sample, u64 stamp,
		    struct clock_time *time)
{
	if (trace->no_conversion)
		return false;

	if (trace->tc && trace->break_ns != CLOCK_TIME_MAX)
		cross_break(trace, sample->cpu, time);
	if (time->value <= 0 || time->value > CLOCK_TIME_MAX)
		return false;

	keep_order(trace, sample, stamp, time);
	if (!trace->tc)
		return clock_ticks__convert(&trace->ticks, time);

	/* An older perf record took -k with Arm SPE, and left the other records on that clock. */
	return clock_recording__time_clock(trace->recording) == CLK_PERF ||
	       clock_recording__place(trace->recording, CLK_PERF, sample->cpu, *time, time);
}

void clock_trace__stamp(struct perf_session *session, struct perf_sample *sample, u64 stamp)
{
	struct clock_time time = { sample->time, 0 };
	struct clock_trace *trace = session->trace;

	trace->nr_decoded++;
	trace->behind_ns = 0;
	find_break(trace);

	if (!time.value) {
		trace->nr_unstamped++;
	} else if (convert(trace, sample, stamp, &time)) {
		sample->time = time.value;
		sample->time_bound = time.bound;
		trace->worst_bound_ns = max(trace->worst_bound_ns, time.bound);
	} else {
		sample->time = 0;
		trace->nr_unconverted++;
	}
}

u64 clock_trace__perf_time(struct perf_session *session, const struct perf_sample *sample)
{
	struct clock_recording *recording = session->trace->recording;
	struct clock_time time;

	if (clock_recording__time_clock(recording) != CLK_PERF &&
	    clock_recording__sample(recording, sample, CLK_PERF, &time) && time.value > 0)
		return time.value;
	return sample->time;
}
