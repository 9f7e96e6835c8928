// SPDX-License-Identifier: GPL-2.0
/* Find time stamps in a line. settle.c decides what they mean. */
#include <clocks/scan.h>
#include "stamp.h"

static bool scan_epoch(const char **p, struct log_stamp *stamp)
{
	const char *start = *p, *comma;

	if (!log_number__scan(p, &stamp->number))
		return false;
	/* After a count of ms or finer, or before a second comma, a comma ends a column. */
	comma = memchr(start, ',', *p - start);
	if (comma && (comma - start > 10 || is_one_of(**p, ",."))) {
		stamp->number = (struct log_number){ 0 };
		for (*p = start; *p < comma; ++*p)
			stamp->number.digits = stamp->number.digits * 10 + (**p - '0');
		if (comma - start > 19)
			return false;
	}
	stamp->shape = LOG_SHAPE_EPOCH;
	stamp->unit_ns = *p - start >= 10 ? log_number__epoch_unit(stamp->number) : 0;
	return stamp->unit_ns && !is_letter(**p);
}

bool log_stamp__scan(const char *p, struct log_stamp *stamp)
{
	*stamp = (struct log_stamp){ .start = p, .end = p };
	return clock_date__scan(&stamp->end, CLOCK_DATE_IN_TEXT, &stamp->date) ||
	       scan_epoch(&stamp->end, stamp);
}

/* Could a date start at @p, rather than go on there? */
static bool starts_word(const char *line, const char *p)
{
	return (is_digit(*p) || is_upper(*p)) && (p == line || !is_alnum(p[-1])) &&
	       (p < line + 2 || !is_one_of(p[-1], ".:") || !is_digit(p[-2]));
}

const char *log_url__skip(const char *p)
{
	p += strcspn(p, " \t\",|:?");
	return *p == '?' ? p + strcspn(p, " \t\"") : p;
}

bool log_stamp__find(const char *line, const char *from, struct log_stamp *stamp)
{
	for (const char *p = from; *p; p++) {
		if (*p == '?' || (*p == '/' && (p == line || is_one_of(p[-1], " \t\"=:"))))
			p = log_url__skip(p) - 1;
		if (starts_word(line, p) && log_stamp__scan(p, stamp))
			return true;
	}
	return false;
}

static void classify_number(struct log_stamp *stamp)
{
	stamp->unit_ns = log_number__epoch_unit(stamp->number);
	stamp->shape = stamp->unit_ns ? LOG_SHAPE_EPOCH : LOG_SHAPE_COUNT;
}

bool log_stamp__scan_number(const char *p, struct log_stamp *stamp)
{
	*stamp = (struct log_stamp){ .start = p, .end = p };
	if (!log_number__scan(&stamp->end, &stamp->number))
		return false;
	classify_number(stamp);
	return true;
}

bool log_stamp__cell(const char *cell, struct log_stamp *stamp)
{
	cell = skip_blanks(cell);
	eat(&cell, '\'');
	*stamp = (struct log_stamp){ .start = cell, .end = cell };
	if (clock_date__scan(&stamp->end, CLOCK_DATE_ALONE, &stamp->date))
		return true;
	stamp->end += strlen(cell);
	if (!log_number__cell(cell, &stamp->number))
		return false;
	classify_number(stamp);
	return true;
}

/* An address such as 10.10.10.1 is no date, and neither is any number of eight digits. */
static bool scan_lone_date(const char *p, struct clock_date *date)
{
	struct clock_date found = *date;
	s64 ns;

	if (!clock_date__scan_day(&p, &found) || is_letter(*p) ||
	    (is_one_of(*p, ".:") && is_digit(p[1])) ||
	    (!found.may_be_swapped && !clock_date__midnight(found.year ?: 2000, found.month,
							     found.day, &ns)))
		return false;
	*date = found;
	return true;
}

/* Is the number from @start to @end a year, or just before @time "241231", "1231" or "12/3"? */
static bool may_be_date(const char *line, const char *start, const char *end, const char *time,
			int value)
{
	if (end - start == 4 && value >= 2000 && value < 2100 && *end != ']')
		return true;
	if (end + 1 != time)
		return false;
	if (end - start == 4 || end - start == 6)
		return value / 100 % 100 <= 12 && value % 100 <= 31;
	return end - start <= 2 && start > line + 1 && start[-1] == '/' && is_digit(start[-2]);
}

/* A day and a word alone may be a date in another language. */
static bool hides_date(const char *line, const char *time)
{
	int words = 0, days = 0, names = 0, value;

	for (const char *p = line, *s; p < time; p++) {
		if (!is_alnum(*p) || (p > line && (is_alnum(p[-1]) || p[-1] & 0x80)))
			continue;
		s = p;
		words++;
		names += is_letter(*p) && !is_upper(p[1]) && !is_digit(p[1]);
		if (!eat_digits(&s, 1, 9, &value))
			continue;
		days += s - p <= 2 && value <= 31;
		if (may_be_date(line, p, s, time, value))
			return true;
	}
	return words == 2 && days == 1 && names == 1 && !memchr(line, '[', time - line);
}

bool log_stamp__find_date(const char *line, struct log_stamp *stamp)
{
	const char *label = strstr(stamp->end, " date=");

	for (const char *p = line; p < stamp->start; p++) {
		if (starts_word(line, p) && scan_lone_date(p, &stamp->date))
			return true;
	}
	return scan_lone_date(stamp->end + strspn(stamp->end, " \t-,;|][("), &stamp->date) ||
	       (label && scan_lone_date(label + strspn(label, " date=\""), &stamp->date)) ||
	       !hides_date(line, stamp->start);
}
