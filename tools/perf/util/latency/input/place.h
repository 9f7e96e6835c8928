/* SPDX-License-Identifier: GPL-2.0 */
/* Where in a recording a reading of a log's clock can belong. */
#ifndef __PERF_LATENCY_INPUT_PLACE_H
#define __PERF_LATENCY_INPUT_PLACE_H

#include <clocks/clock.h>

#include "util/latency/input/log/log.h"

struct clock_recording;

struct event_placer {
	struct clock_recording *recording;
	enum clk clk;
	/* The clock of the samples, what turns its readings into their times, and their bound. */
	enum clk sample_clk;
	bool has_sample_clock;
	s64 sample_offset_ns;
	u64 file_bound_ns;
	/* The recording's two ends, if known: as times of samples, and on @clk. */
	bool has_ends;
	s64 end[2];
	struct clock_time end_reading[2];
};

/* Times as they stand in samples, earliest first. Some may be outside the recording. */
struct event_places {
	int nr;
	struct clock_time at[CLOCK_MAX_ANSWERS + 2];
};

/* Tell the log reader about @recording. */
void event_placer__context(struct clock_recording *recording, struct log_context *context);
/* Did the wall clock show some time twice? */
bool event_placer__steps_back(struct clock_recording *recording);

/* If @recording does not have @clock, the placer finds no place for any reading. */
void event_placer__set_up(struct event_placer *placer, struct clock_recording *recording,
			  enum log_clock clock);
/* The same, but false, with a message, if @recording does not have @clock. */
bool event_placer__init(struct event_placer *placer, struct clock_recording *recording,
			enum log_clock clock);
/*
 * Every time at which the clock can have shown @reading. Beyond the ends of the
 * recording, the clock is taken not to have been stepped.
 */
void event_placer__find(const struct event_placer *placer, struct clock_time reading,
			struct event_places *places);
/* Does the recording have any of the sample times from @first to @last? */
bool event_placer__covers(const struct event_placer *placer, s64 first, s64 last);

#endif /* __PERF_LATENCY_INPUT_PLACE_H */
