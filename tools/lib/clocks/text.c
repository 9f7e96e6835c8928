// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/time64.h>
#include <clocks/text.h>
#include <clocks/zone.h>

/* @number is below 100. */
static inline char *put_two(char *out, u32 number)
{
	static const char pairs[100][4] = {
		"00", "01", "02", "03", "04", "05", "06", "07", "08", "09",
		"10", "11", "12", "13", "14", "15", "16", "17", "18", "19",
		"20", "21", "22", "23", "24", "25", "26", "27", "28", "29",
		"30", "31", "32", "33", "34", "35", "36", "37", "38", "39",
		"40", "41", "42", "43", "44", "45", "46", "47", "48", "49",
		"50", "51", "52", "53", "54", "55", "56", "57", "58", "59",
		"60", "61", "62", "63", "64", "65", "66", "67", "68", "69",
		"70", "71", "72", "73", "74", "75", "76", "77", "78", "79",
		"80", "81", "82", "83", "84", "85", "86", "87", "88", "89",
		"90", "91", "92", "93", "94", "95", "96", "97", "98", "99",
	};

	memcpy(out, pairs[number], 2);
	return out + 2;
}

/* @number is below 10000. */
static inline char *put_four(char *out, u32 number)
{
	return put_two(put_two(out, number / 100), number % 100);
}

/* The same without zeros in front. */
static inline char *put_up_to_four(char *out, u32 number)
{
	if (number >= 1000)
		return put_four(out, number);
	if (number >= 100) {
		*out = '0' + number / 100;
		return put_two(out + 1, number % 100);
	}
	if (number >= 10)
		return put_two(out, number);
	*out = '0' + number;
	return out + 1;
}

static inline char *put_up_to_eight(char *out, u32 number)
{
	if (number < 10000)
		return put_up_to_four(out, number);
	return put_four(put_up_to_four(out, number / 10000), number % 10000);
}

static inline char *put_eight(char *out, u32 number)
{
	return put_four(put_four(out, number / 10000), number % 10000);
}

static inline char *put_number(char *out, u64 number)
{
	const u64 eight_digits = 100000000;
	u64 high = number / eight_digits;

	if (number < eight_digits)
		return put_up_to_eight(out, number);

	if (high < eight_digits)
		out = put_up_to_eight(out, high);
	else
		out = put_eight(put_up_to_four(out, high / eight_digits), high % eight_digits);
	return put_eight(out, number % eight_digits);
}

static inline char *put_fraction(char *out, u32 ns, int digits)
{
	*out++ = '.';
	if (digits != 9)
		return put_four(put_two(out, ns / 10000000), ns / 1000 % 10000);

	*out = '0' + ns / 100000000;
	return put_eight(out + 1, ns % 100000000);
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

static char *put_name(char *out, enum clk clk)
{
	return stpcpy(stpcpy(out, clk__name(clk)), "=");
}

char *clock_text__named(char *out, struct clock_text_head *head, enum clk clk,
			struct clock_time time)
{
	if (time.value < head->first_ns || time.value >= head->end_ns) {
		if (clk == CLK_COUNTER || time.value < 0 || time.value > CLOCK_TIME_MAX)
			return clock_text__time(put_name(out, clk), clk, time);

		head->first_ns = time.value - time.value % NSEC_PER_SEC;
		head->end_ns = head->first_ns + NSEC_PER_SEC;
		head->len = put_number(put_name(head->text, clk), time.value / NSEC_PER_SEC) -
			    head->text;
	}

	memcpy(out, head->text, sizeof(head->text));
	out = put_fraction(out + head->len, time.value - head->first_ns, 9);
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
	out = put_two(out, abs(offset_s) / 3600);
	*out++ = ':';
	return put_two(out, abs(offset_s) / 60 % 60);
}
