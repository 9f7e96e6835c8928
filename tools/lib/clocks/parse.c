// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/parse.h>
#include <clocks/zone.h>

#define SECOND_NS	((s64)NSEC_PER_SEC)
#define DAY_NS		(86400 * SECOND_NS)
/* A time of day is tried on each day of the recording, up to this many. */
#define MAX_DAYS	4000

static const char out_of_range[] = "it is out of range";
static const char not_a_time[] =
	"expected SECONDS.FRACTION, 14:03:05.2 or 2026-01-04T14:03:05+01:00";

/* A time as it was typed. */
struct typed {
	enum { TYPED_NOTHING, TYPED_ABSOLUTE, TYPED_DATE, TYPED_TIME_OF_DAY } kind;
	/* For a date, as if it were UTC; for a time of day, since midnight. */
	s64 ns;
	bool has_zone;
	s32 offset_s;
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool skip(const char **text, const char *word)
{
	size_t len = strlen(word);

	if (strncasecmp(*text, word, len))
		return false;
	*text += len;
	return true;
}

static void skip_blanks(const char **text)
{
	*text += strspn(*text, " \t\r\n");
}

/* From @least to @most digits, and no more than @limit. */
static bool take_field(const char **text, int least, int most, int limit, int *field)
{
	int digits = 0;

	for (*field = 0; digits < most && is_digit(**text); digits++)
		*field = *field * 10 + *(*text)++ - '0';
	return digits >= least && *field <= limit;
}

/* In billionths; further digits are dropped. */
static s64 take_fraction(const char **text)
{
	s64 billionths = 0, weight = SECOND_NS;

	if (!skip(text, "."))
		return 0;
	for (; is_digit(**text); (*text)++) {
		weight /= 10;
		billionths += (**text - '0') * weight;
	}
	return billionths;
}

static const char *take_number(const char **text, s64 unit, bool is_time, s64 *result)
{
	bool negative = skip(text, "-");
	s64 whole = 0, billionths = 0;

	if (!is_digit(**text) && !(is_time && **text == '.' && is_digit((*text)[1])))
		return is_time ? not_a_time : "expected a number of cycles";

	for (; is_digit(**text); (*text)++) {
		if (whole > CLOCK_TIME_MAX / 10)
			return out_of_range;
		whole = whole * 10 + **text - '0';
	}

	if (is_time) {
		billionths = take_fraction(text);
		unit = skip(text, "ns") ? 1 : skip(text, "us") ? NSEC_PER_USEC :
		       skip(text, "ms") ? NSEC_PER_MSEC : skip(text, "s") ? SECOND_NS : unit;
	}
	if (whole >= CLOCK_TIME_MAX / unit)
		return unit == SECOND_NS ? "it is out of range; for nanoseconds, append \"ns\"" :
					   out_of_range;

	*result = whole * unit + billionths * unit / SECOND_NS;
	if (negative)
		*result = -*result;
	return NULL;
}

static bool starts_with_date(const char *text)
{
	return strspn(text, "0123456789") == 4 && text[4] == '-';
}

static bool starts_with_time_of_day(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits >= 1 && digits <= 2 && text[digits] == ':';
}

static const char *take_date(const char **text, s64 *ns)
{
	struct tm tm = { };
	int year, month, day;
	s64 seconds;

	if (!take_field(text, 4, 4, 9999, &year) || !skip(text, "-") ||
	    !take_field(text, 1, 2, 12, &month) || !skip(text, "-") ||
	    !take_field(text, 1, 2, 31, &day))
		return "expected a date as YYYY-MM-DD";
	if (year < 1900 || year > 2100)
		return out_of_range;

	tm.tm_year = year - 1900;
	tm.tm_mon = month - 1;
	tm.tm_mday = day;
	seconds = timegm(&tm);
	if (tm.tm_mday != day || tm.tm_mon != month - 1)
		return "there is no such date";

	*ns = seconds * SECOND_NS;
	return NULL;
}

static const char *take_zone(const char **text, struct typed *typed)
{
	const char *at = *text + (**text == ' ');
	int sign = *at == '-' ? -1 : 1, hours = 0, minutes = 0;

	if (skip(&at, "+") || skip(&at, "-")) {
		if (!take_field(&at, 2, 2, 23, &hours) ||
		    ((skip(&at, ":") || is_digit(*at)) && !take_field(&at, 2, 2, 59, &minutes)))
			return "expected a zone as Z or +HH:MM";
	} else if (!skip(&at, "Z") && !skip(&at, "UTC") && !skip(&at, "GMT")) {
		return NULL;
	}

	typed->has_zone = true;
	typed->offset_s = sign * (hours * 3600 + minutes * 60);
	*text = at;
	return NULL;
}

static const char *take_time_of_day(const char **text, struct typed *typed)
{
	int hours, minutes, seconds = 0;

	if (!take_field(text, 1, 2, 23, &hours) || !skip(text, ":") ||
	    !take_field(text, 2, 2, 59, &minutes))
		return "expected a time of day as HH:MM:SS";

	if (skip(text, ":")) {
		if (!take_field(text, 2, 2, 60, &seconds))
			return "expected a time of day as HH:MM:SS";
		/* The kernel inserts a leap second by showing second 59 twice. */
		typed->ns += min(seconds, 59) * SECOND_NS + take_fraction(text);
	}
	typed->ns += (hours * 3600 + minutes * 60) * SECOND_NS;
	return take_zone(text, typed);
}

static const char *take_time(const char **text, enum clk clk, struct typed *typed)
{
	bool has_date = starts_with_date(*text);
	const char *error;

	*typed = (struct typed) { .kind = TYPED_ABSOLUTE };
	if (!has_date && !starts_with_time_of_day(*text))
		return take_number(text, clk == CLK_COUNTER ? 1 : SECOND_NS, clk != CLK_COUNTER,
				   &typed->ns);
	if (clk != CLK_REALTIME)
		return "only realtime has dates and times of day";

	typed->kind = has_date ? TYPED_DATE : TYPED_TIME_OF_DAY;
	if (has_date) {
		error = take_date(text, &typed->ns);
		if (error || !**text || !strchr("Tt ", **text) ||
		    !starts_with_time_of_day(*text + 1))
			return error;
		(*text)++;
	}
	return take_time_of_day(text, typed);
}

/* The instants at which the wall clock showed @typed on @day: none, one or two. */
static int instants_of(const struct typed *typed, s64 day, const struct clock_zone *zone,
		       s64 instants[2])
{
	s64 local_ns = typed->ns + (typed->kind == TYPED_TIME_OF_DAY ? day * DAY_NS : 0);
	int nr = 0;

	if (typed->kind == TYPED_ABSOLUTE || typed->has_zone) {
		instants[0] = local_ns - typed->offset_s * SECOND_NS;
		return 1;
	}

	for (int side = -1; side <= 1; side += 2) {
		s32 offset_s = clock_zone__offset_s(zone, local_ns + side * DAY_NS);
		s64 utc_ns = local_ns - offset_s * SECOND_NS;

		if (clock_zone__offset_s(zone, utc_ns) == offset_s &&
		    (!nr || instants[0] != utc_ns))
			instants[nr++] = utc_ns;
	}
	return nr;
}

/* The days on which a time of day can fall within the recording. */
static const char *days_of(const struct clock_calendar *calendar, s64 *first, s64 *last)
{
	if (calendar->first_ns > calendar->last_ns)
		return "the recording has no date to go with a time of day";

	*first = div_floor(calendar->first_ns, DAY_NS) - 2;
	*last = div_floor(calendar->last_ns, DAY_NS) + 1;
	return *last - *first > MAX_DAYS ? "the recording's clock spans years: give a date" : NULL;
}

static u64 distance_from(const struct clock_calendar *calendar, s64 ns)
{
	return clock_distance(ns, clamp(ns, calendar->first_ns, calendar->last_ns));
}

const char *clock_parse__time(const char *text, enum clk clk,
			      const struct clock_calendar *calendar, struct clock_answer *answer)
{
	s64 day = 0, last_day = 0, instants[2];
	u64 nearest = UINT64_MAX;
	struct typed typed;
	const char *error;

	skip_blanks(&text);
	error = take_time(&text, clk, &typed);
	if (!error && typed.kind == TYPED_TIME_OF_DAY)
		error = days_of(calendar, &day, &last_day);
	if (error)
		return error;

	/* perf script ends a time with a colon. */
	skip(&text, ":");
	skip_blanks(&text);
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

	skip_blanks(&text);
	if (skip(&text, "0x")) {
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
	if (take_number(&text, default_ns, true, ns) || *text || *ns < 0)
		return "expected a duration such as 10ms, 500us or 1s";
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
		s64 end_day = div_floor(starts[i], DAY_NS) - 1, last_ns = INT64_MAX;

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
		error = take_time(text, clk, &start);
	if (error)
		return error;
	if (!skip(text, ","))
		return "expected START,END; either may be empty";

	end_text = *text;
	/* A blank after the comma starts the next window only if that has its own comma. */
	if (**text == ' ' && !strchr(*text, ','))
		skip_blanks(text);
	if (**text && **text != ' ')
		error = take_time(text, clk, &end);
	if (error)
		return error;

	if (!start.kind && !end.kind)
		return add_window(windows, INT64_MIN, INT64_MAX);
	if (!end.kind)
		return add_open_window(start_text, end_text - 1 - start_text, true, clk, calendar,
				       windows);
	if (!start.kind)
		return add_open_window(end_text, *text - end_text, false, clk, calendar, windows);

	/* "14:03Z,14:04" has one zone. */
	if (end.kind == TYPED_TIME_OF_DAY && !end.has_zone) {
		end.has_zone = start.has_zone;
		end.offset_s = start.offset_s;
	}
	if (start.kind == TYPED_TIME_OF_DAY) {
		if (end.kind != TYPED_TIME_OF_DAY)
			return "its end has a date, so its start needs one";
		if (!start.has_zone) {
			start.has_zone = end.has_zone;
			start.offset_s = end.offset_s;
		}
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
	skip_blanks(&text);
	do {
		error = take_window(&text, clk, calendar, windows);
		if (!error && *text && *text != ' ')
			error = not_a_time;
		skip_blanks(&text);
	} while (!error && *text);

	return error;
}

bool clock_parse__is_wall_clock(const char *text)
{
	for (; *text; text++) {
		if (starts_with_date(text) || starts_with_time_of_day(text))
			return true;
	}
	return false;
}
