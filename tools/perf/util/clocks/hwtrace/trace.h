/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times of samples that are decoded from a hardware trace.
 *
 * A decoder works out a time as it always has. clock_trace__stamp() then puts it
 * on the clock of the recording's other samples, with a bound, so that all that
 * follows treats the two kinds alike. A time that is not known is 0.
 */
#ifndef __PERF_CLOCKS_TRACE_TRACE_H
#define __PERF_CLOCKS_TRACE_TRACE_H

#include "lanes.h"
#include "ticks.h"

struct clock_view;
struct perf_sample;
struct perf_session;
struct perf_tsc_conversion;

enum clock_trace_kind { CLOCK_TRACE_NONE, CLOCK_TRACE_PT, CLOCK_TRACE_ETM, CLOCK_TRACE_SPE };

struct clock_trace {
	enum clock_trace_kind kind;
	struct clock_recording *recording;
	/* From the counter to the perf clock; NULL for the ticks of a generator. */
	struct perf_tsc_conversion *tc;
	struct clock_ticks ticks;
	/* Why time stamps cannot be converted, or NULL. */
	const char *no_conversion;
	/* From here on @tc may be out of date. Found from this many knots. */
	s64 break_ns;
	size_t nr_knots_seen;
	struct clock_lanes lanes;

	/* How far the hardware's stamp of the last sample was behind an earlier one. */
	u64 behind_ns;
	u64 worst_behind_ns;
	unsigned long long nr_decoded, nr_unstamped, nr_unconverted, nr_behind;

	/* See output.h. */
	struct clock_view *view;
	bool has_window, has_plain_window;
	unsigned long long nr_left_out;
	u64 worst_bound_ns;
};

/* Made on first use. NULL: out of memory. */
struct clock_trace *perf_session__trace(struct perf_session *session);
void clock_trace__delete(struct clock_trace *trace);

/* A decoder starts; its times come from @tc, or with NULL from a generator. Returns 0 or less. */
int clock_trace__open(struct perf_session *session, enum clock_trace_kind kind,
		      struct perf_tsc_conversion *tc);

/**
 * clock_trace__stamp - finish the time of a decoded sample
 * @session:	on which clock_trace__open() has succeeded
 * @sample:	with its CPU and thread. Its time is on the perf clock, or is from
 *		clock_ticks__scale() for a generator, or is 0 if the trace has none.
 * @stamp:	the last time stamp that the hardware wrote, in any unit; or 0
 *
 * The time is never earlier than the last one of that CPU. If that is the fault
 * of @stamp and not of the decoder's estimate, the bound covers the difference.
 */
void clock_trace__stamp(struct perf_session *session, struct perf_sample *sample, u64 stamp);

/* The time of a record from the kernel on the perf clock, or failing that as it is. */
u64 clock_trace__perf_time(struct perf_session *session, const struct perf_sample *sample);

#endif /* __PERF_CLOCKS_TRACE_TRACE_H */
