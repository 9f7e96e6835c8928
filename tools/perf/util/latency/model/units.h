/* SPDX-License-Identifier: GPL-2.0 */
/* Lengths of time, for people. */
#ifndef __PERF_LATENCY_MODEL_UNITS_H
#define __PERF_LATENCY_MODEL_UNITS_H

#include <inttypes.h>
#include <stdio.h>
#include <linux/time64.h>
#include <clocks/clock.h>

#define DURATION_TEXT_MAX	32

/* In milliseconds, rounded up to the microsecond so that a bound stays true. */
static inline const char *duration_text(char *buf, u64 ns)
{
	u64 us = ns / NSEC_PER_USEC + !!(ns % NSEC_PER_USEC);

	if (ns == CLOCK_BOUND_UNKNOWN)
		return "an unknown time";
	snprintf(buf, DURATION_TEXT_MAX, "%" PRIu64 ".%03" PRIu64 " ms", us / 1000, us % 1000);
	return buf;
}

/* May more than a tenth of the span belong to something else? */
static inline bool span_is_coarse(u64 duration_ns, u64 bound)
{
	return bound > duration_ns / 10;
}

#endif /* __PERF_LATENCY_MODEL_UNITS_H */
