// SPDX-License-Identifier: GPL-2.0
#include <time.h>
#include <clocks/date.h>
#include <clocks/scan.h>

#define YEAR_MIN	1900
#define YEAR_MAX	2115

bool clock_date__midnight(int year, int month, int day, s64 *ns)
{
	struct tm tm = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	s64 seconds = timegm(&tm);

	/* timegm() turns 30 February into a day in March. */
	if (year < YEAR_MIN || year > YEAR_MAX || tm.tm_mday != day || tm.tm_mon != month - 1)
		return false;
	*ns = seconds * CLOCK_SECOND_NS;
	return true;
}

int clock_date__year(s64 ns)
{
	time_t seconds = div_floor(ns, CLOCK_SECOND_NS);
	struct tm tm = { };

	gmtime_r(&seconds, &tm);
	return tm.tm_year + 1900;
}

/* Match one of @names, or its first three letters or more. Return its number from 1, or 0. */
static int scan_name(const char **p, const char * const *names)
{
	char first = to_lower(**p);

	for (int i = 0; names[i]; i++) {
		int n = 0;

		if (first != names[i][0])
			continue;
		while (names[i][n] && to_lower((*p)[n]) == names[i][n])
			n++;
		if (n >= 3 && !is_letter((*p)[n])) {
			*p += n;
			return i + 1;
		}
	}
	return 0;
}

bool clock_date__scan_month(const char **p, int *month)
{
	static const char * const names[] = {
		"january", "february", "march", "april", "may", "june", "july",
		"august", "september", "october", "november", "december", NULL
	};
	int found = is_letter(**p) ? scan_name(p, names) : 0;

	*month = found ?: *month;
	return found;
}

static bool scan_weekday(const char **p)
{
	static const char * const names[] = {
		"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", NULL
	};

	if (!scan_name(p, names))
		return false;
	eat(p, ',');
	eat_blanks(p);
	return true;
}

bool clock_date__scan_fraction(const char **p, struct clock_date *date)
{
	static const s32 worth_ns[] = {
		0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1
	};
	const char *start = *p;
	int digits;

	if (!eat_digits(p, 1, 9, &digits))
		return false;
	date->resolution_ns = worth_ns[*p - start];
	date->of_day_ns += digits * date->resolution_ns;
	while (is_digit(**p))
		++*p;
	return true;
}

/*
 * A comma may also end a column, or one time of a list. Where that is possible, it
 * starts a fraction only if the digits after it do not look like what would come next.
 */
static bool starts_fraction(const char *p, enum clock_date_place place)
{
	size_t n;

	if (*p != ',' && *p != ':')
		return *p == '.';
	n = strspn(p + 1, "0123456789");
	if (*p == ':')
		return n == 3;
	if (place == CLOCK_DATE_IN_LIST)
		return n <= 9 && !(n % 3) && !is_one_of(p[n + 1], ":-/.");
	return place == CLOCK_DATE_ALONE || (p[n + 1] != '.' && (!(n % 3) || p[n + 1] != ','));
}

static void scan_half_of_day(const char **p, int *hour)
{
	const char *s = *p;
	bool pm;

	eat(&s, ' ');
	pm = eat_word(&s, "pm") || eat_word(&s, "p.m.");
	if ((pm || eat_word(&s, "am") || eat_word(&s, "a.m.")) && !is_alnum(*s) && *s != '[' &&
	    *s != ':' && *hour >= 1 && *hour <= 12) {
		*hour = *hour % 12 + (pm ? 12 : 0);
		*p = s;
	}
}

/* @is_compact: it follows the T of ISO 8601, so it may have no colons. */
static bool scan_time(const char **p, enum clock_date_place place, bool is_compact,
		      struct clock_date *date)
{
	int hour, minute, second = 0;
	const char *s = *p;

	date->resolution_ns = CLOCK_SECOND_NS;
	if (!eat_digits(&s, 1, 2, &hour))
		return false;
	is_compact &= is_digit(*s);
	if ((!is_compact && !eat(&s, ':')) || !eat_digits(&s, 2, 2, &minute))
		return false;

	if (is_compact || eat(&s, ':')) {
		const char *fraction;

		if (!eat_digits(&s, 2, 2, &second) || is_digit(*s))
			return false;
		fraction = s + 1;
		if (starts_fraction(s, place) && clock_date__scan_fraction(&fraction, date))
			s = fraction;
	} else {
		if (place == CLOCK_DATE_IN_TEXT || *s == '.' ||
		    (*s == ',' && place == CLOCK_DATE_ALONE))
			return false;
		date->resolution_ns = 60 * CLOCK_SECOND_NS;
	}
	scan_half_of_day(&s, &hour);
	if (hour > 23 || minute > 59 || second > 60)
		return false;

	/* The kernel inserts a leap second by showing second 59 twice. */
	date->of_day_ns += (hour * 3600 + minute * 60 + second - second / 60) * CLOCK_SECOND_NS;
	clock_zone__scan(&s, &date->zone);
	*p = s;
	return true;
}

/* Match a separator and a year. Two digits before a colon are an hour, except in 25/Apr/24:07. */
static bool scan_year(const char **p, const char *separators, int *year)
{
	const char *s = *p;
	int value;

	if (!eat_one_of(&s, separators))
		return false;
	if (s[-1] == ',')
		eat(&s, ' ');
	if (!eat_digits(&s, 4, 4, &value)) {
		if (!eat_digits(&s, 2, 2, &value) || (*s == ':' && **p != '/'))
			return false;
		value += 2000;
	}
	if (is_digit(*s) || !value)
		return false;
	*year = value;
	*p = s;
	return true;
}

static bool scan_year_first(const char **p, struct clock_date *date)
{
	/* Chinese and Japanese put a sign after each part. */
	if (!eat_one_of(p, "-/.") && !eat_word(p, "\u5e74"))
		return eat_digits(p, 2, 2, &date->month) && eat_digits(p, 2, 2, &date->day);
	if ((!eat_digits(p, 1, 2, &date->month) && !clock_date__scan_month(p, &date->month)) ||
	    (!eat_one_of(p, "-/.") && !eat_word(p, "\u6708")) || !eat_digits(p, 1, 2, &date->day))
		return false;
	eat_word(p, "\u65e5");
	return true;
}

static bool scan_day_first(const char **p, struct clock_date *date)
{
	const char *start = *p;

	if (!eat_digits(p, 1, 2, &date->day) || !eat_one_of(p, "/-. "))
		return false;
	if ((*p)[-1] != ' ' && eat_digits(p, 1, 2, &date->month)) {
		date->may_be_swapped = true;
		/* With no year, only a form such as 12-29 is taken for a date. */
		return scan_year(p, "/-.", &date->year) ||
		       (*p - start == 5 && (start[2] != '.' || eat(p, '.')) && date->day &&
			date->day <= 31 && date->month <= 31 &&
			(date->day <= 12 || date->month <= 12));
	}
	eat(p, ' ');
	if (!clock_date__scan_month(p, &date->month))
		return false;
	eat(p, '.');
	scan_year(p, "/-, ", &date->year);
	return true;
}

static bool scan_month_first(const char **p, struct clock_date *date)
{
	if (!clock_date__scan_month(p, &date->month))
		return false;
	eat_one_of(p, "/-.");
	eat_blanks(p);
	if (!eat_digits(p, 1, 2, &date->day))
		return false;
	scan_year(p, "/-, ", &date->year);
	return true;
}

bool clock_date__scan_day(const char **p, struct clock_date *date)
{
	const char *s = *p;
	bool found;

	date->year = 0;
	date->month = 0;
	date->may_be_swapped = false;
	if (!is_digit(*s))
		scan_weekday(&s);
	if (eat_digits(&s, 4, 4, &date->year))
		found = date->year && scan_year_first(&s, date);
	else
		found = is_digit(*s) ? scan_day_first(&s, date) : scan_month_first(&s, date);
	if (!found || !date->month || is_digit(*s)) {
		date->month = 0;
		return false;
	}
	*p = s;
	return true;
}

/* What stands between a date and its time. */
static bool scan_gap(const char **p, enum clock_date_place place)
{
	const char *start = *p;

	if (eat_one_of(p, "Tt_:") || eat_word(p, " at "))
		return true;
	if (**p == ',' && place == CLOCK_DATE_IN_LIST)
		return false;
	while (!is_digit(**p) && eat_one_of(p, " \t-,;|@][\""))
		;
	return *p != start;
}

bool clock_date__scan(const char **p, enum clock_date_place place, struct clock_date *date)
{
	const char *s = *p, *year;

	*date = (struct clock_date) { };
	if (!clock_date__scan_day(&s, date) || !scan_gap(&s, place) ||
	    !scan_time(&s, place, s[-1] == 'T', date)) {
		s = *p;
		*date = (struct clock_date) { };
		/* Three pairs of digits may be the start of a hardware address. */
		if (!scan_time(&s, place, false, date) || (*s == ':' && is_alnum(s[1])))
			return false;
	}

	/* ctime() starts with a weekday and puts the year last. In syslog, that is the host. */
	year = *p;
	if (date->month && !date->year && scan_weekday(&year)) {
		year = s;
		if (eat_blanks(&year) && eat_digits(&year, 4, 4, &date->year))
			s = year;
	}
	*p = s;
	return true;
}
