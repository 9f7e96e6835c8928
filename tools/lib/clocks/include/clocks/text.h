/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times as text. Each function writes at @out, without a final '\0', and
 * returns the end. These run for every sample, so they avoid printf().
 */
#ifndef __LIBCLOCKS_TEXT_H
#define __LIBCLOCKS_TEXT_H

#include <clocks/clock.h>

struct clock_zone;

/* Enough for a name, a time or a date, and a bound. */
#define CLOCK_TEXT_MAX	80

/* SECONDS.FRACTION, with 6 or 9 @digits, rounded down. */
char *clock_text__seconds(char *out, s64 ns, int digits);
/* "~BOUND", "~?", or nothing if @bound is 0. */
char *clock_text__bound(char *out, u64 bound);
/* Seconds, or cycles for CLK_COUNTER, and the bound. */
char *clock_text__time(char *out, enum clk clk, struct clock_time time);

/* A cache of "NAME=SECONDS" for one clock, which changes once a second. Start with all zero. */
struct clock_text_head {
	s64 first_ns, end_ns;
	size_t len;
	char text[32];
};

/* "NAME=", then as clock_text__time(). This may write CLOCK_TEXT_MAX bytes at @out. */
char *clock_text__named(char *out, struct clock_text_head *head, enum clk clk,
			struct clock_time time);

/* "2026-01-04 16:46:58.253170" in @zone. */
char *clock_text__date(char *out, const struct clock_zone *zone, s64 realtime_ns, int digits);
/* "2026-01-04T16:46:58.253170333+01:00" in @zone. */
char *clock_text__iso(char *out, const struct clock_zone *zone, s64 realtime_ns);

#endif /* __LIBCLOCKS_TEXT_H */
