/* SPDX-License-Identifier: GPL-2.0 */
/* Times and windows of time, as people type them. */
#ifndef __LIBCLOCKS_PARSE_H
#define __LIBCLOCKS_PARSE_H

#include <clocks/clock.h>

struct clock_zone;

/* What a time without a date or a zone is read against. */
struct clock_calendar {
	const struct clock_zone *zone;
	/* The realtime that the recording spans. */
	s64 first_ns, last_ns;
};

/* Both ends belong to it. */
struct clock_window {
	s64 first_ns, last_ns;
};

struct clock_windows {
	struct clock_window *window;
	size_t nr;
};

/*
 * Each of these returns NULL, or what is wrong with @text.
 *
 * A time is SECONDS[.FRACTION], a number with a unit (s, ms, us, ns), or on
 * CLK_COUNTER a number of cycles. On CLK_REALTIME it can also be a date or
 * a time of day, in any form that date.h lists. Without a zone or a date that can
 * mean several times: all that may be meant go to @answer.
 */
const char *clock_parse__time(const char *text, enum clk clk,
			      const struct clock_calendar *calendar, struct clock_answer *answer);

/* The count of a timestamp generator: decimal, or hexadecimal after "0x". */
const char *clock_parse__ticks(const char *text, s64 *ticks);

/* A number with a unit; without one, in units of @default_ns. */
const char *clock_parse__duration(const char *text, s64 default_ns, s64 *ns);

/*
 * "[START],[END]", or one time, which stands for all of its last digit; or several of
 * these with blanks between. The caller frees @windows->window.
 */
const char *clock_parse__windows(const char *text, enum clk clk,
				 const struct clock_calendar *calendar,
				 struct clock_windows *windows);

/* Does @text have a date or a time of day in it? */
bool clock_parse__is_wall_clock(const char *text);
/* Are all its numbers Unix times, and so too large for times since boot? */
bool clock_parse__is_unix_time(const char *text);

#endif /* __LIBCLOCKS_PARSE_H */
