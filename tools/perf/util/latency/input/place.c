// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/evlist.h"
#include "util/session.h"
#include "util/clocks/recording.h"
#include "place.h"

/* Without sync points, two clocks are taken to drift by at most 1 part in this. */
#define DRIFT_PARTS	1000
/* Nobody can steer a clock by more than 1 part in this. */
#define STEERING_PARTS	8

/* A workload with a time namespace of its own logs the clocks of that. */
static enum clk clk_of(struct clock_recording *recording, enum log_clock clock)
{
	static const enum clk clks[LOG_CLOCK_NR][2] = {
		[LOG_CLOCK_REALTIME]	= { CLK_REALTIME, CLK_REALTIME },
		[LOG_CLOCK_MONO]	= { CLK_MONO, CLK_NS_MONO },
		[LOG_CLOCK_MONO_RAW]	= { CLK_MONO_RAW, CLK_NS_MONO_RAW },
		[LOG_CLOCK_BOOTTIME]	= { CLK_BOOTTIME, CLK_NS_BOOTTIME },
		[LOG_CLOCK_TAI]		= { CLK_TAI, CLK_TAI },
		[LOG_CLOCK_PERF]	= { CLK_PERF, CLK_PERF },
	};

	return clks[clock][!!(clock_recording__known(recording) & CLK_BIT(clks[clock][1]))];
}

/* Every line needs these, and they do not change. */
static void learn_sample_clock(struct event_placer *placer)
{
	struct clock_recording *recording = placer->recording;
	const s64 any_ns = CLOCK_TIME_MAX / 2;
	u64 time = 0;

	placer->sample_clk = clock_recording__time_clock(recording);
	placer->has_sample_clock = clock_recording__to_sample_time(recording, placer->sample_clk,
								   any_ns, &time);
	placer->sample_offset_ns = time - any_ns;
	placer->file_bound_ns = clock_recording__meta(recording)->rewritten_bound_ns;
}

/* Not every track reaches the very end, so move inwards until @clk is known. */
static bool read_end(struct event_placer *placer, int side)
{
	for (s64 step_ns = 1; placer->end[0] <= placer->end[1]; step_ns *= 2) {
		if (clock_recording__time(placer->recording, placer->end[side], -1, placer->clk,
					  &placer->end_reading[side]))
			return true;
		placer->end[side] += side ? -step_ns : step_ns;
	}
	return false;
}

void event_placer__set_up(struct event_placer *placer, struct clock_recording *recording,
			  enum log_clock clock)
{
	*placer = (struct event_placer) { .recording = recording, .clk = clk_of(recording, clock) };
	learn_sample_clock(placer);
	placer->has_ends = (clock_recording__known(recording) & CLK_BIT(placer->clk)) &&
			   clock_recording__extent(recording, &placer->end[0], &placer->end[1]) &&
			   read_end(placer, 0) && read_end(placer, 1);
}

bool event_placer__init(struct event_placer *placer, struct clock_recording *recording,
			enum log_clock clock)
{
	event_placer__set_up(placer, recording, clock);
	return clock_recording__require(recording, placer->clk);
}

void event_placer__context(struct clock_recording *recording, struct log_context *context)
{
	*context = (struct log_context) {
		.zone = clock_recording__zone(recording),
		.host = clock_recording__meta(recording)->hostname,
	};

	for (enum log_clock clock = LOG_CLOCK_REALTIME; clock < LOG_CLOCK_NR; clock++) {
		struct log_span *span = &context->span[clock];
		struct event_placer placer;

		event_placer__set_up(&placer, recording, clock);
		if (!placer.has_ends)
			continue;

		clock_model__extent(clock_recording__model(recording), placer.clk, &span->start_ns,
				    &span->end_ns);
		span->start_ns = min(span->start_ns, placer.end_reading[0].value);
		span->end_ns = max(span->end_ns, placer.end_reading[1].value);
		span->known = true;
	}

	/* A file with only a reference point still says on which day it was made. */
	if (!context->span[LOG_CLOCK_REALTIME].known) {
		struct clock_calendar calendar;

		clock_recording__calendar(recording, &calendar);
		context->span[LOG_CLOCK_REALTIME] = (struct log_span) {
			calendar.first_ns <= calendar.last_ns, calendar.first_ns, calendar.last_ns,
		};
	}
}

bool event_placer__steps_back(struct clock_recording *recording)
{
	return clock_model__goes_back(clock_recording__model(recording), CLK_REALTIME) ||
	       clock_model__goes_back(clock_recording__model(recording), CLK_TAI);
}

bool event_placer__covers(const struct event_placer *placer, s64 first, s64 last)
{
	return !placer->has_ends || (first <= placer->end[1] && last >= placer->end[0]);
}

static void add_beyond(const struct event_placer *placer, int side, struct clock_time reading,
		       struct event_places *places)
{
	s64 offset_ns = reading.value - placer->end_reading[side].value;
	u64 drift_ns = clock_distance(offset_ns, 0) / DRIFT_PARTS;

	if (!placer->has_ends || (side ? offset_ns <= 0 : offset_ns >= 0))
		return;

	places->at[places->nr++] = (struct clock_time) {
		placer->end[side] + clamp(offset_ns, -CLOCK_TIME_MAX / 2, CLOCK_TIME_MAX / 2),
		clock_bound__add(placer->end_reading[side].bound, reading.bound + drift_ns),
	};
}

static void add_inside(const struct event_placer *placer, struct clock_time reading,
		       struct event_places *places)
{
	struct clock_recording *recording = placer->recording;
	enum clk to = placer->sample_clk;
	u64 more_ns = placer->file_bound_ns;
	struct clock_answer answer;

	clock_recording__convert(recording, placer->clk, to, -1, reading, &answer);
	if (!answer.nr && reading.bound) {
		/* The bound may reach past the sync points. */
		more_ns += reading.bound + reading.bound / STEERING_PARTS;
		reading.bound = 0;
		clock_recording__convert(recording, placer->clk, to, -1, reading, &answer);
	}

	for (int i = 0; i < answer.nr; i++) {
		struct clock_time time = answer.time[i];

		time.bound = clock_bound__add(time.bound, more_ns);
		time.value += placer->sample_offset_ns;
		if (placer->has_sample_clock && time.value > 0)
			places->at[places->nr++] = time;
	}
}

/* Sort, and make one of two places whose bounds overlap. */
static void tidy(struct event_places *places)
{
	struct clock_time *at = places->at;
	int nr = min(places->nr, 1);

	for (int i = 1; i < places->nr; i++) {
		for (int j = i; j && at[j].value < at[j - 1].value; j--) {
			struct clock_time moved = at[j];

			at[j] = at[j - 1];
			at[j - 1] = moved;
		}
	}

	for (int i = 1; i < places->nr; i++) {
		struct clock_time *last = &at[nr - 1];
		u64 distance = clock_distance(last->value, at[i].value);

		if (distance > clock_bound__add(last->bound, at[i].bound))
			at[nr++] = at[i];
		else
			last->bound = max(last->bound, clock_bound__add(distance, at[i].bound));
	}
	places->nr = nr;
}

void event_placer__find(const struct event_placer *placer, struct clock_time reading,
			struct event_places *places)
{
	places->nr = 0;
	if (!clock_time__in_range(reading.value))
		return;

	add_beyond(placer, 0, reading, places);
	add_inside(placer, reading, places);
	add_beyond(placer, 1, reading, places);
	tidy(places);
}
