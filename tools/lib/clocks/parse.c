// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/date.h>
#include <clocks/parse.h>
#include <clocks/scan.h>

/* A time of day is tried on each day of the recording, up to this many. */
#define MAX_DAYS	4000
/* September 2001. No machine has been up for so long. */
#define UNIX_TIME_MIN_NS	(1000000000 * CLOCK_SECOND_NS)

static const char out_of_range[] = "it is out of range";
static const char not_a_time[] =
	"expected SECONDS.FRACTION, 14:03:05.2 or 2026-01-04T14:03:05+01:00";

/* A time as it was typed. */
struct typed {
	enum { TYPED_NOTHING, TYPED_ABSOLUTE, TYPED_DATE, TYPED_TIME_OF_DAY } kind;
	/* For a date, as if it were UTC; for a time of day, since midnight. */
	s64 ns;
	/* The worth of its last digit. */
	s64 resolution_ns;
	struct clock_zone_mark zone;
};

static void skip_spaces(const char **text)
{
	*text += strspn(*text, " \t\r\n");
}

static const char *take_number(const char **text, s64 unit, bool is_time, struct typed *typed)
{
	struct clock_date fraction = { .resolution_ns = CLOCK_SECOND_NS };
	bool negative = eat(text, '-');
	s64 whole = 0;

	if (!is_digit(**text) && !(is_time && **text == '.' && is_digit((*text)[1])))
		return is_time ? not_a_time : "expected a number of cycles";

	for (; is_digit(**text); (*text)++) {
		if (whole > CLOCK_TIME_MAX / 10)
			return out_of_range;
		whole = whole * 10 + **text - '0';
	}

	if (is_time) {
		if (eat(text, '.'))
			clock_date__scan_fraction(text, &fraction);
		unit = eat_word(text, "ns") ? 1 : eat_word(text, "us") ? NSEC_PER_USEC :
		       eat_word(text, "ms") ? NSEC_PER_MSEC :
		       eat_word(text, "s") ? CLOCK_SECOND_NS : unit;
	}
	if (whole >= CLOCK_TIME_MAX / unit)
		return unit == CLOCK_SECOND_NS ?
			"it is out of range; for nanoseconds, append \"ns\"" : out_of_range;

	typed->ns = (whole * unit + fraction.of_day_ns * unit / CLOCK_SECOND_NS) *
		    (negative ? -1 : 1);
	typed->resolution_ns = fraction.resolution_ns * unit / CLOCK_SECOND_NS ?: 1;
	return NULL;
}

/* A date with no time is its midnight. It needs a year, and must not read as a number. */
static bool take_date(const char **text, enum clock_date_place place, struct clock_date *date)
{
	const char *p = *text;

	if (clock_date__scan(text, place, date))
		return true;
	*date = (struct clock_date) { .resolution_ns = CLOCK_DAY_NS };
	if (!clock_date__scan_day(&p, date) || !date->year ||
	    *text + strspn(*text, "0123456789") == p)
		return false;
	*text = p;
	return true;
}

static u64 distance_from(const struct clock_calendar *calendar, s64 ns)
{
	return clock_distance(ns, clamp(ns, calendar->first_ns, calendar->last_ns));
}

/* The recording settles a missing year, and whether 01/02 has the day or the month first. */
static const char *midnight_of(const struct clock_date *date, const struct clock_calendar *calendar,
			       s64 *ns)
{
	bool is_dated = calendar->first_ns <= calendar->last_ns;
	int year = date->year ?: clock_date__year(calendar->last_ns) - 1, nr = 0;
	s64 other_ns;

	for (int later = 0; later < (date->year ? 1 : 3); later++) {
		for (int swap = 0; swap <= (date->may_be_swapped && date->day != date->month);
		     swap++) {
			if (clock_date__midnight(year + later, swap ? date->day : date->month,
						 swap ? date->month : date->day, &other_ns) &&
			    (!nr++ ||
			     distance_from(calendar, other_ns) < distance_from(calendar, *ns)))
				*ns = other_ns;
		}
	}
	if (!nr)
		return "there is no such date from 1900 to 2115";
	if ((nr > 1 || !date->year) &&
	    (!is_dated || distance_from(calendar, *ns) > 12 * CLOCK_DAY_NS))
		return "the recording does not settle that date; write it as YYYY-MM-DD";
	return NULL;
}

static const char *take_time(const char **text, enum clock_date_place place, enum clk clk,
			     const struct clock_calendar *calendar, struct typed *typed)
{
	struct clock_zone_mark *zone = &typed->zone;
	struct clock_date date;
	const char *error;

	*typed = (struct typed) { .kind = TYPED_ABSOLUTE };
	if (!take_date(text, place, &date))
		return take_number(text, clk == CLK_COUNTER ? 1 : CLOCK_SECOND_NS,
				   clk != CLK_COUNTER, typed);
	if (clk != CLK_REALTIME)
		return "only realtime has dates and times of day";

	error = date.month ? midnight_of(&date, calendar, &typed->ns) : NULL;
	typed->kind = date.month ? TYPED_DATE : TYPED_TIME_OF_DAY;
	typed->ns += date.of_day_ns;
	typed->resolution_ns = date.resolution_ns;
	*zone = date.zone;
	if (zone->is_present && zone->nr != 1 &&
	    !clock_zone__agrees(calendar->zone, &date.zone,
				date.month ? typed->ns : calendar->last_ns, &zone->offset_s[0]))
		return "that zone can mean several offsets; write it as +HH:MM";
	return error;
}

/* The instants at which the wall clock showed @typed on @day: none, one or two. */
static int instants_of(const struct typed *typed, s64 day, const struct clock_zone *zone,
		       s64 instants[2])
{
	s64 local_ns = typed->ns + (typed->kind == TYPED_TIME_OF_DAY ? day * CLOCK_DAY_NS : 0);

	if (typed->kind != TYPED_ABSOLUTE && !typed->zone.is_present)
		return clock_zone__instants(zone, local_ns, instants);
	instants[0] = local_ns - typed->zone.offset_s[0] * CLOCK_SECOND_NS;
	return 1;
}

/* The days on which a time of day can fall within the recording. */
static const char *days_of(const struct clock_calendar *calendar, s64 *first, s64 *last)
{
	if (calendar->first_ns > calendar->last_ns)
		return "the recording has no date to go with a time of day";

	*first = div_floor(calendar->first_ns, CLOCK_DAY_NS) - 2;
	*last = div_floor(calendar->last_ns, CLOCK_DAY_NS) + 1;
	return *last - *first > MAX_DAYS ? "the recording's clock spans years: give a date" : NULL;
}

const char *clock_parse__time(const char *text, enum clk clk,
			      const struct clock_calendar *calendar, struct clock_answer *answer)
{
	s64 day = 0, last_day = 0, instants[2];
	u64 nearest = UINT64_MAX;
	struct typed typed;
	const char *error;

	skip_spaces(&text);
	error = take_time(&text, CLOCK_DATE_ALONE, clk, calendar, &typed);
	if (!error && typed.kind == TYPED_TIME_OF_DAY)
		error = days_of(calendar, &day, &last_day);
	if (error)
		return error;

	/* perf script ends a time with a colon. */
	eat(&text, ':');
	skip_spaces(&text);
	if (*text)
		return clk == CLK_COUNTER ? "expected a number of cycles" : not_a_time;

	/* Keep what falls within the recording; if nothing does, the nearest. */
	for (answer->nr = 0; day <= last_day; day++) {
		for (int i = 0, nr = instants_of(&typed, day, calendar->zone, instants); i < nr;
		     i++) {
			u64 distance = distance_from(calendar, instants[i]);

			if (distance < nearest)
				answer->nr = 0;
			if (distance <= nearest && answer->nr < CLOCK_MAX_ANSWERS)
				answer->time[answer->nr++] = (struct clock_time) { instants[i], 0 };
			nearest = min(nearest, distance);
		}
	}

	answer->status = answer->nr > 1 ? CLOCK_AMBIGUOUS : CLOCK_KNOWN;
	return answer->nr ? NULL : "daylight saving skipped that time in the recording's zone";
}

const char *clock_parse__ticks(const char *text, s64 *ticks)
{
	const char *digits = "0123456789", *end;
	int base = 10;

	skip_spaces(&text);
	if (eat_word(&text, "0x")) {
		digits = "0123456789abcdefABCDEF";
		base = 16;
	}

	end = text + strspn(text, digits);
	if (end == text || end[strspn(end, " \t\r\n")])
		return "expected a number of ticks, such as 1234 or 0x4d2";

	errno = 0;
	*ticks = strtoll(text, NULL, base);
	return errno ? out_of_range : NULL;
}

const char *clock_parse__duration(const char *text, s64 default_ns, s64 *ns)
{
	struct typed typed;

	if (take_number(&text, default_ns, true, &typed) || *text || typed.ns < 0)
		return "expected a duration such as 10ms, 500us or 1s";
	*ns = typed.ns;
	return NULL;
}

static const char *add_window(struct clock_windows *windows, s64 first_ns, s64 last_ns)
{
	struct clock_window *window = realloc(windows->window, (windows->nr + 1) * sizeof(*window));

	if (!window)
		return "out of memory";
	window[windows->nr++] = (struct clock_window) { first_ns, last_ns };
	windows->window = window;
	return NULL;
}

/* From each instant of @start on @day, to the first instant of @end from then on. */
static const char *add_windows_of_day(const struct typed *start, const struct typed *end, s64 day,
				      const struct clock_calendar *calendar,
				      struct clock_windows *windows)
{
	s64 starts[2], ends[2];
	const char *error = NULL;

	for (int i = 0, nr = instants_of(start, day, calendar->zone, starts); i < nr && !error;
	     i++) {
		s64 end_day = div_floor(starts[i], CLOCK_DAY_NS) - 1, last_ns = INT64_MAX;

		for (int later = 0; later < 4; later++) {
			for (int j = instants_of(end, end_day + later, calendar->zone, ends);
			     j--;) {
				if (ends[j] >= starts[i])
					last_ns = min(last_ns, ends[j]);
			}
		}

		if (last_ns == INT64_MAX)
			return i ? NULL : "it ends before it starts";
		if (start->kind != TYPED_TIME_OF_DAY ||
		    (starts[i] <= calendar->last_ns && last_ns >= calendar->first_ns))
			error = add_window(windows, starts[i], last_ns);
	}
	return error;
}

/* Parse one end of a window again, now that it needs no partner. */
static const char *add_open_window(const char *text, size_t len, bool is_start, enum clk clk,
				   const struct clock_calendar *calendar,
				   struct clock_windows *windows)
{
	struct clock_answer answer;
	char *copy = strndup(text, len);
	const char *error = copy ? clock_parse__time(copy, clk, calendar, &answer) :
				   "out of memory";

	free(copy);
	if (error)
		return error;
	return is_start ? add_window(windows, answer.time[0].value, INT64_MAX) :
			  add_window(windows, INT64_MIN, answer.time[answer.nr - 1].value);
}

static const char *take_window(const char **text, enum clk clk,
			       const struct clock_calendar *calendar, struct clock_windows *windows)
{
	struct typed start = { }, end = { };
	const char *start_text = *text, *end_text, *error = NULL;
	s64 day = 0, last_day = 0;

	if (**text != ',')
		error = take_time(text, CLOCK_DATE_IN_LIST, clk, calendar, &start);
	if (error)
		return error;

	end_text = *text + 1;
	if (eat(text, ',')) {
		/* A blank after the comma starts the next window only if that has its own comma. */
		if (**text == ' ' && !strchr(*text, ','))
			skip_spaces(text);
		if (**text && **text != ' ')
			error = take_time(text, CLOCK_DATE_IN_LIST, clk, calendar, &end);
		if (error)
			return error;
	} else {
		/* One time stands for all of its last digit: 14:03:05 is that second. */
		end = start;
		end.ns += start.resolution_ns - 1;
	}

	if (!start.kind && !end.kind)
		return add_window(windows, INT64_MIN, INT64_MAX);
	if (!end.kind)
		return add_open_window(start_text, end_text - 1 - start_text, true, clk, calendar,
				       windows);
	if (!start.kind)
		return add_open_window(end_text, *text - end_text, false, clk, calendar, windows);

	/* "14:03Z,14:04" has one zone. */
	if (end.kind == TYPED_TIME_OF_DAY && !end.zone.is_present)
		end.zone = start.zone;
	if (start.kind == TYPED_TIME_OF_DAY) {
		if (end.kind != TYPED_TIME_OF_DAY)
			return "its end has a date, so its start needs one";
		if (!start.zone.is_present)
			start.zone = end.zone;
		error = days_of(calendar, &day, &last_day);
	}

	for (; !error && day <= last_day; day++)
		error = add_windows_of_day(&start, &end, day, calendar, windows);
	return error;
}

const char *clock_parse__windows(const char *text, enum clk clk,
				 const struct clock_calendar *calendar,
				 struct clock_windows *windows)
{
	const char *error;

	*windows = (struct clock_windows) { };
	skip_spaces(&text);
	do {
		error = take_window(&text, clk, calendar, windows);
		if (!error && *text && *text != ' ')
			error = not_a_time;
		skip_spaces(&text);
	} while (!error && *text);

	return error;
}

bool clock_parse__is_wall_clock(const char *text)
{
	struct clock_date date;

	for (const char *p = text; *p; p++) {
		if ((p == text || is_one_of(p[-1], ", ")) &&
		    take_date(&p, CLOCK_DATE_IN_LIST, &date))
			return true;
	}
	return false;
}

bool clock_parse__is_unix_time(const char *text)
{
	bool found = false;

	for (const char *p = text; *p; p++) {
		const char *number = p;
		struct typed typed;

		if (!is_digit(*p) || (p > text && !is_one_of(p[-1], ", ")))
			continue;
		/* Milliseconds with no unit get a message; "5,9999999999" is left to perf. */
		if (take_number(&number, CLOCK_SECOND_NS, true, &typed) ?
		    strspn(p, "0123456789") < 13 : typed.ns < UNIX_TIME_MIN_NS)
			return false;
		found = true;
	}
	return found;
}
