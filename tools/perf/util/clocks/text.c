// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/time64.h>

#include "text.h"
#include "zone.h"

static char *put_digits(char *out, u64 number, int digits)
{
	for (int i = digits; i--; number /= 10)
		out[i] = '0' + number % 10;
	return out + digits;
}

static char *put_number(char *out, u64 number)
{
	int digits = 1;

	for (u64 limit = 10; digits < 20 && number >= limit; limit *= 10)
		digits++;
	return put_digits(out, number, digits);
}

static char *put_fraction(char *out, u32 ns, int digits)
{
	*out++ = '.';
	return put_digits(out, digits == 9 ? ns : ns / NSEC_PER_USEC, digits);
}

char *clock_text__seconds(char *out, s64 ns, int digits)
{
	u64 size_ns = clock_distance(ns, 0);

	if (ns < 0)
		*out++ = '-';
	out = put_number(out, size_ns / NSEC_PER_SEC);
	return put_fraction(out, size_ns % NSEC_PER_SEC, digits);
}

char *clock_text__bound(char *out, u64 bound)
{
	if (!bound)
		return out;

	*out++ = '~';
	if (bound != CLOCK_BOUND_UNKNOWN)
		return put_number(out, bound);
	*out++ = '?';
	return out;
}

char *clock_text__time(char *out, enum clk clk, struct clock_time time)
{
	if (clk == CLK_COUNTER) {
		if (time.value < 0)
			*out++ = '-';
		out = put_number(out, clock_distance(time.value, 0));
	} else {
		out = clock_text__seconds(out, time.value, 9);
	}
	return clock_text__bound(out, time.bound);
}

char *clock_text__date(char *out, const struct clock_zone *zone, s64 realtime_ns, int digits)
{
	static __thread char date[32];
	static __thread time_t date_s;
	s64 utc_s = div_floor(realtime_ns, NSEC_PER_SEC);
	time_t local_s = utc_s + clock_zone__offset_s(zone, realtime_ns);
	struct tm tm;

	if (!*date || date_s != local_s) {
		if (!gmtime_r(&local_s, &tm) || !strftime(date, sizeof(date), "%F %T", &tm))
			memcpy(date, "?", sizeof("?"));
		date_s = local_s;
	}
	return put_fraction(stpcpy(out, date), (u64)realtime_ns - (u64)utc_s * NSEC_PER_SEC,
			    digits);
}

char *clock_text__iso(char *out, const struct clock_zone *zone, s64 realtime_ns)
{
	static const struct clock_zone utc;
	s32 offset_s = clock_zone__offset_s(zone, realtime_ns);
	char *start = out;

	/* ISO 8601 has no seconds in an offset. */
	if (offset_s % 60) {
		zone = &utc;
		offset_s = 0;
	}
	out = clock_text__date(out, zone, realtime_ns, 9);
	start[strlen("2026-01-04")] = 'T';

	if (!offset_s) {
		*out++ = 'Z';
		return out;
	}
	*out++ = offset_s < 0 ? '-' : '+';
	out = put_digits(out, abs(offset_s) / 3600, 2);
	*out++ = ':';
	return put_digits(out, abs(offset_s) / 60 % 60, 2);
}
