// SPDX-License-Identifier: GPL-2.0
/* The Gregorian calendar, with no zone. */
#include <stdio.h>
#include <time.h>
#include "calendar.h"

static int leap_days_before(int year)
{
	return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

bool log_calendar__midnight(int year, int month, int day, s64 *ns)
{
	static const int before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365 };
	int leap, days;

	if (year < LOG_YEAR_MIN || year > LOG_YEAR_MAX || month < 1 || month > 12)
		return false;
	leap = leap_days_before(year + 1) - leap_days_before(year);
	if (day < 1 || day > before[month] - before[month - 1] + (month == 2 ? leap : 0))
		return false;
	days = (year - 1970) * 365 + leap_days_before(year) - leap_days_before(1970);
	days += before[month - 1] + (month > 2 ? leap : 0) + day - 1;
	*ns = days * LOG_DAY_NS;
	return true;
}

static struct tm split(s64 ns)
{
	time_t seconds = ns / LOG_SECOND_NS;
	struct tm tm = { 0 };

	gmtime_r(&seconds, &tm);
	return tm;
}

int log_calendar__year(s64 ns)
{
	return split(ns).tm_year + 1900;
}

const char *log_calendar__format(char *buf, s64 ns)
{
	struct tm tm = split(ns);
	size_t len = strftime(buf, LOG_TIME_CHARS, "%Y-%m-%d %H:%M:%S", &tm);

	snprintf(buf + len, LOG_TIME_CHARS - len, ".%03d",
		 ns < 0 ? 0 : (int)(ns % LOG_SECOND_NS / NSEC_PER_MSEC));
	return buf;
}
