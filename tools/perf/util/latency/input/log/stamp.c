// SPDX-License-Identifier: GPL-2.0
/* Recognise time stamps. What they mean is settled elsewhere. */
#include "scan.h"
#include "stamp.h"

bool log_stamp__scan_month(const char **p, int *month)
{
	static const char * const names[] = {
		"january", "february", "march", "april", "may", "june", "july",
		"august", "september", "october", "november", "december",
	};
	const char *s = *p;

	for (int i = 0; i < 12; i++) {
		int n = 0;

		while (names[i][n] && to_lower(s[n]) == names[i][n])
			n++;
		if (n >= 3 && !is_letter(s[n])) {
			*p += n;
			*month = i + 1;
			return true;
		}
	}
	return false;
}

bool log_stamp__scan_fraction(const char **p, struct log_stamp *stamp)
{
	s64 step_ns = LOG_SECOND_NS;
	const char *s = *p;
	int digits, rest;

	if (!eat_digits(p, 1, 9, &digits))
		return false;
	for (; s < *p; s++)
		step_ns /= 10;
	eat_digits(p, 1, 9, &rest);
	stamp->of_day_ns += digits * step_ns;
	stamp->resolution_ns = step_ns;
	return true;
}

bool log_stamp__scan_zone(const char **p, struct log_stamp *stamp)
{
	const struct log_zone_name *name;
	const char *s = *p;

	if (to_lower(*s) == 'z' && !is_alnum(s[1])) {
		stamp->has_offset = true;
		*p = s + 1;
		return true;
	}
	eat_blanks(&s);
	name = log_zone__scan_name(&s);
	if (log_zone__scan_offset(&s, &stamp->offset_s)) {
		const char *after = s;

		/* Go prints both: "+0200 CEST". */
		if (eat(&after, ' ') && log_zone__scan_name(&after))
			s = after;
		stamp->has_offset = true;
	} else if (!name) {
		return false;
	} else if (name->nr == 1) {
		stamp->has_offset = true;
		stamp->offset_s = name->offset_min[0] * 60;
	} else {
		stamp->zone_name = name;
	}
	*p = s;
	return true;
}

static void scan_half_of_day(const char **p, int *hour)
{
	const char *s = *p;
	bool pm;

	eat(&s, ' ');
	pm = eat_word(&s, "pm");
	if ((pm || eat_word(&s, "am")) && !is_alnum(*s) && *s != '[' && *s != ':' &&
	    *hour >= 1 && *hour <= 12) {
		*hour = *hour % 12 + (pm ? 12 : 0);
		*p = s;
	}
}

static bool set_time(struct log_stamp *stamp, int hour, int minute, int second)
{
	if (hour > 23 || minute > 59 || second > 60)
		return false;
	/* During a leap second, CLOCK_REALTIME repeats second 59. */
	if (second == 60)
		second = 59;
	stamp->of_day_ns += (hour * 3600 + minute * 60 + second) * LOG_SECOND_NS;
	return true;
}

/*
 * A comma starts a fraction only before 3, 6 or 9 digits, or before others that
 * no second comma follows: in a table it starts the next column.
 */
static void scan_subseconds(const char **p, struct log_stamp *stamp, bool in_cell)
{
	const char *s = *p + 1;
	size_t n;

	stamp->resolution_ns = LOG_SECOND_NS;
	if (!is_one_of(**p, ".,:"))
		return;
	for (n = 0; is_digit(s[n]);)
		n++;
	if (**p == ':' && n != 3)
		return;
	if (**p == ',' && !in_cell && (s[n] == '.' || (n % 3 && s[n] == ',')))
		return;
	if (log_stamp__scan_fraction(&s, stamp))
		*p = s;
}

static bool scan_time(const char **p, struct log_stamp *stamp, bool in_cell)
{
	int hour, minute, second = 0;
	const char *s = *p;

	if (!eat_digits(&s, 1, 2, &hour) || !eat(&s, ':') || !eat_digits(&s, 2, 2, &minute))
		return false;
	if (eat(&s, ':')) {
		if (!eat_digits(&s, 2, 2, &second) || is_digit(*s))
			return false;
		scan_subseconds(&s, stamp, in_cell);
	} else if (in_cell && *s != '.' && *s != ',') {
		stamp->resolution_ns = LOG_MINUTE_NS;
	} else {
		return false;
	}
	scan_half_of_day(&s, &hour);
	log_stamp__scan_zone(&s, stamp);
	*p = s;
	return set_time(stamp, hour, minute, second);
}

/* What stands between a date and its time. */
static bool scan_gap(const char **p)
{
	if (eat_one_of(p, "Tt_:-"))
		return true;
	if (eat_one_of(p, ",;|")) {
		eat_blanks(p);
		return true;
	}
	return eat_blanks(p);
}

static bool scan_year(const char **p, int *year)
{
	if (eat_digits(p, 4, 4, year))
		return *year;
	if (!eat_digits(p, 2, 2, year))
		return false;
	*year += 2000;
	return true;
}

static bool scan_compact(const char **p, struct log_stamp *stamp, bool in_cell)
{
	int time;

	if (!eat_digits(p, 2, 2, &stamp->month) || !eat_digits(p, 2, 2, &stamp->day) ||
	    !scan_gap(p))
		return false;
	if (!eat_digits(p, 6, 6, &time))
		return scan_time(p, stamp, in_cell);
	if (is_digit(**p) || (*p)[-7] != 'T')
		return false;
	scan_subseconds(p, stamp, in_cell);
	log_stamp__scan_zone(p, stamp);
	return set_time(stamp, time / 10000, time / 100 % 100, time % 100);
}

static bool scan_iso(const char **p, struct log_stamp *stamp, bool in_cell)
{
	if (!eat_digits(p, 4, 4, &stamp->year) || !stamp->year)
		return false;
	if (!eat_one_of(p, "-/."))
		return scan_compact(p, stamp, in_cell) && stamp->month;
	return (eat_digits(p, 1, 2, &stamp->month) || log_stamp__scan_month(p, &stamp->month)) &&
	       stamp->month && eat_one_of(p, "-/.") && eat_digits(p, 1, 2, &stamp->day) &&
	       scan_gap(p) && scan_time(p, stamp, in_cell);
}

static bool scan_day_first(const char **p, struct log_stamp *stamp, bool in_cell)
{
	return eat_digits(p, 1, 2, &stamp->day) && eat_one_of(p, "/- ") &&
	       log_stamp__scan_month(p, &stamp->month) && eat_one_of(p, "/- ") &&
	       scan_year(p, &stamp->year) && scan_gap(p) && scan_time(p, stamp, in_cell);
}

static bool scan_either_first(const char **p, struct log_stamp *stamp, bool in_cell)
{
	return eat_digits(p, 1, 2, &stamp->day) && eat_one_of(p, "/-.") &&
	       eat_digits(p, 1, 2, &stamp->month) && stamp->month && eat_one_of(p, "/-.") &&
	       scan_year(p, &stamp->year) && scan_gap(p) && scan_time(p, stamp, in_cell);
}

static bool scan_weekday(const char **p)
{
	static const char * const names[] = { "mon", "tue", "wed", "thu", "fri", "sat", "sun" };

	for (int i = 0; i < 7; i++) {
		if (eat_word(p, names[i]))
			return eat_blanks(p);
	}
	return true;
}

static bool scan_month_first(const char **p, struct log_stamp *stamp, bool in_cell)
{
	bool weekday;
	const char *s = *p;

	if (!scan_weekday(p))
		return false;
	weekday = s != *p;
	if (!log_stamp__scan_month(p, &stamp->month) || !eat_blanks(p) ||
	    !eat_digits(p, 1, 2, &stamp->day) || !scan_gap(p))
		return false;
	if (eat_digits(p, 4, 4, &stamp->year) && !scan_gap(p))
		return false;
	if (!scan_time(p, stamp, in_cell))
		return false;

	/* ctime() puts the year last. After syslog's stamp, a number is the host. */
	s = *p;
	if (weekday && !stamp->year && eat_blanks(&s) && eat_digits(&s, 4, 4, &stamp->year))
		*p = s;
	return true;
}

static bool scan_glog(const char **p, struct log_stamp *stamp, bool in_cell)
{
	int date;

	if (!eat_one_of(p, "IWEF") || !eat_digits(p, 4, 8, &date))
		return false;
	stamp->year = date / 10000;
	stamp->month = date / 100 % 100;
	stamp->day = date % 100;
	return stamp->month && eat_blanks(p) && scan_time(p, stamp, in_cell);
}

static bool scan_time_alone(const char **p, struct log_stamp *stamp, bool in_cell)
{
	/* Three pairs of digits may be the start of a hardware address. */
	return scan_time(p, stamp, in_cell) && !(**p == ':' && is_alnum((*p)[1]));
}

static bool scan_dmesg(const char **p, struct log_stamp *stamp, bool in_cell __maybe_unused)
{
	if (!eat(p, '['))
		return false;
	eat_blanks(p);
	stamp->unit_ns = LOG_SECOND_NS;
	return log_number__scan(p, &stamp->number) && stamp->number.exponent == -6 &&
	       eat(p, ']') && !log_number__epoch_unit(stamp->number);
}

static bool scan_epoch(const char **p, struct log_stamp *stamp, bool in_cell __maybe_unused)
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
	stamp->unit_ns = *p - start >= 10 ? log_number__epoch_unit(stamp->number) : 0;
	return stamp->unit_ns && !is_letter(**p);
}

static bool scan(const char *start, struct log_stamp *stamp, bool in_cell)
{
	static bool (* const scanners[])(const char **, struct log_stamp *, bool) = {
		[LOG_SHAPE_ISO]		 = scan_iso,
		[LOG_SHAPE_DAY_FIRST]	 = scan_day_first,
		[LOG_SHAPE_MONTH_FIRST]	 = scan_month_first,
		[LOG_SHAPE_EITHER_FIRST] = scan_either_first,
		[LOG_SHAPE_GLOG]	 = scan_glog,
		[LOG_SHAPE_TIME]	 = scan_time_alone,
		[LOG_SHAPE_DMESG]	 = scan_dmesg,
		[LOG_SHAPE_EPOCH]	 = scan_epoch,
	};

	for (enum log_shape shape = 0; shape < LOG_SHAPE_COUNT; shape++) {
		bool starts_with_digit = shape != LOG_SHAPE_MONTH_FIRST &&
					 shape != LOG_SHAPE_GLOG && shape != LOG_SHAPE_DMESG;

		if (starts_with_digit != is_digit(*start))
			continue;
		*stamp = (struct log_stamp){ .shape = shape, .start = start, .end = start };
		if (scanners[shape](&stamp->end, stamp, in_cell))
			return true;
	}
	return false;
}

bool log_stamp__scan(const char *p, struct log_stamp *stamp)
{
	return scan(p, stamp, false);
}

bool log_stamp__find(const char *line, const char *from, struct log_stamp *stamp)
{
	for (const char *p = from; *p; p++) {
		if (!is_digit(*p) && !is_upper(*p) && *p != '[')
			continue;
		if (p > line && *p != '[' && is_alnum(p[-1]))
			continue;
		if (p > line + 1 && is_one_of(p[-1], ".:") && is_digit(p[-2]))
			continue;
		if (scan(p, stamp, false))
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
	if (scan(cell, stamp, true) && !log_stamp__is_number(stamp))
		return true;
	*stamp = (struct log_stamp){ .start = cell, .end = cell + strlen(cell) };
	if (!log_number__cell(cell, &stamp->number))
		return false;
	classify_number(stamp);
	return true;
}
