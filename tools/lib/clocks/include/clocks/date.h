/* SPDX-License-Identifier: GPL-2.0 */
/* The one grammar for dates and times of day, whether a person typed them or a log has them. */
#ifndef __LIBCLOCKS_DATE_H
#define __LIBCLOCKS_DATE_H

#include <clocks/zone.h>

/**
 * struct clock_date - a date and a time as they were written
 * @year: 0 if it is missing
 * @month: from 1, or 0 if there is no date. The date need not exist.
 * @day: from 1
 * @may_be_swapped: the form is 01/02, so @day may be the month and @month the day
 * @of_day_ns: the time since midnight
 * @resolution_ns: the worth of the last digit
 * @zone: what it says of its zone
 */
struct clock_date {
	int year, month, day;
	bool may_be_swapped;
	s64 of_day_ns;
	s64 resolution_ns;
	struct clock_zone_mark zone;
};

/* What surrounds a date decides what a comma in it means, and how much may be left out. */
enum clock_date_place {
	/* In a line of text. It must have seconds. */
	CLOCK_DATE_IN_TEXT,
	/* It is known to be a time, and nothing follows it. */
	CLOCK_DATE_ALONE,
	/* It is known to be a time, and a comma may start the next one. */
	CLOCK_DATE_IN_LIST,
};

/*
 * Each of these matches at *@p, and moves *@p past the match only if there is one.
 *
 * clock_date__scan() takes a time of day with or without a date, and sets all of @date:
 *
 *	2024-04-25T05:32:35.584Z	2024/04/25 07:32:35,584 CEST	20240425T053235
 *	25/Apr/2024:07:32:35 +0200	Thu Apr 25 07:32:35 2024	25 Apr 07:32:35
 *	25.04.2024 07:32:35		4/25/24 7:32:35 AM		07:32:35.584
 *
 * The others take one part, and set only that: a date in one of those forms, the
 * English name of a month, or the digits of a fraction of a second.
 */
bool clock_date__scan(const char **p, enum clock_date_place place, struct clock_date *date);
bool clock_date__scan_day(const char **p, struct clock_date *date);
bool clock_date__scan_month(const char **p, int *month);
bool clock_date__scan_fraction(const char **p, struct clock_date *date);

/* Midnight UTC of a date. False if there is no such date from 1900 to 2115. */
bool clock_date__midnight(int year, int month, int day, s64 *ns);
/* The year, in UTC, of a Unix time. */
int clock_date__year(s64 ns);

#endif /* __LIBCLOCKS_DATE_H */
