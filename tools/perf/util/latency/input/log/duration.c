// SPDX-License-Identifier: GPL-2.0
/* Durations as programs write them. */
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"

#define AMOUNT_CHARS	40

/* What a log's other durations suggest about "2,309". The first two are proof. */
enum {
	/* "0,5" or "1.234,5" */
	MARKS_COMMA		= LOG_MARKS_SEMICOLONS << 1,
	/* "0.5" or "1,234,567" */
	MARKS_POINT		= MARKS_COMMA << 1,
	/* "1500": thousands are not set apart. */
	MARKS_HINT_COMMA	= MARKS_COMMA << 2,
	/* "980": it would have three decimals too. */
	MARKS_HINT_POINT	= MARKS_COMMA << 3,
};

struct duration {
	s64 ns, resolution_ns;
	/* The unit of its last part, or 0 if it has none. */
	s64 written_ns;
	struct log_number bare;
	bool is_unclear, has_parts;
};

/* The decimal mark, or 0 if the log has not shown it or has shown both. */
static char decimal_mark(const struct log_habits *habits)
{
	unsigned int marks = habits->marks;

	if (habits->decimal)
		return habits->decimal;
	if (marks & (MARKS_COMMA | MARKS_POINT))
		return !(marks & MARKS_POINT) ? ',' : !(marks & MARKS_COMMA) ? '.' : 0;
	if (marks & LOG_MARKS_SEMICOLONS || marks == MARKS_HINT_COMMA)
		return ',';
	return marks == MARKS_HINT_POINT ? '.' : 0;
}

/* Learn from the number from @start to @end, which has one mark or none, and settle "2,309". */
static void settle_mark(struct log_habits *habits, const char *start, const char *end,
			struct log_number *num, struct duration *d)
{
	unsigned int proof = habits->marks & (MARKS_COMMA | MARKS_POINT);
	const char *mark = start;

	while (is_digit(*mark))
		mark++;
	if (mark == end || !is_one_of(*mark, ".,")) {
		habits->marks |= mark - start > 3 ? MARKS_HINT_COMMA : MARKS_HINT_POINT;
	} else if (num->exponent != -3 || mark - start > 3 || *start == '0') {
		habits->marks |= *mark == ',' ? MARKS_COMMA : MARKS_POINT;
	} else if (habits->decimal || *mark == ',') {
		/* Programs that print whole milliseconds often print seconds with a fraction. */
		end = skip_blanks(end);
		d->is_unclear |= !decimal_mark(habits) ||
				 (!habits->decimal && !proof && decimal_mark(habits) == '.' &&
				  log_unit__scan(&end) >= LOG_SECOND_NS);
		num->exponent = decimal_mark(habits) == *mark ? -3 : 0;
	} else {
		/* A point marks decimals, unless the log suggests that commas do. */
		d->is_unclear |= proof == MARKS_COMMA ||
				 habits->marks == (LOG_MARKS_SEMICOLONS | MARKS_HINT_POINT);
	}
}

/* A number, whose digits may be grouped by any of @separators. */
static bool scan_amount(const char **p, const char *separators, struct log_habits *habits,
			struct log_number *num, struct duration *d)
{
	const char *start = *p, *s = start, *end;
	char copy[AMOUNT_CHARS];

	if (!log_number__scan(&s, num))
		return false;
	for (end = s; is_digit(*end) || (is_one_of(*end, separators) && is_digit(end[1]));)
		end++;
	if (end == s) {
		settle_mark(habits, start, end, num, d);
	} else {
		LOG_SET_TEXT(copy, start, end - start);
		if (!log_number__cell(copy, num))
			return false;
		/* The last mark is the decimal one, unless the number is whole. */
		s = strrchr(copy, ',');
		if (s || strchr(copy, '.'))
			habits->marks |= (s && !strchr(s, '.')) == (num->exponent < 0) ?
					 MARKS_COMMA : MARKS_POINT;
	}
	*p = end;
	return true;
}

/* Hours and minutes, which only durations have. ISO 8601 writes them in capitals. */
static s64 scan_unit(const char **p, bool is_iso)
{
	const char *s = skip_blanks(*p);
	s64 unit_ns = log_unit__scan(&s);

	if (!unit_ns) {
		if (eat_word(&s, "hours") || eat_word(&s, "hour") || eat(&s, is_iso ? 'H' : 'h'))
			unit_ns = LOG_HOUR_NS;
		else if (eat(&s, is_iso ? 'M' : 'm'))
			unit_ns = LOG_MINUTE_NS;
		if (is_letter(*s))
			return 0;
	}
	if (unit_ns)
		*p = s;
	return unit_ns;
}

/* "00:00:00.250", as .NET and Python write it. */
static bool scan_clock_face(const char **p, struct duration *d)
{
	struct clock_date face;

	if (((*p)[1] != ':' && (!(*p)[1] || (*p)[2] != ':')) ||
	    !clock_date__scan(p, CLOCK_DATE_IN_TEXT, &face))
		return false;
	*d = (struct duration){ face.of_day_ns, face.resolution_ns, .written_ns = LOG_DAY_NS };
	return true;
}

/* One number, or several with ever smaller units. */
static bool scan(const char **p, const char *separators, struct log_habits *habits,
		 struct duration *d)
{
	const char *s = *p, *end = NULL;
	bool is_iso = *s == 'P' && eat_word(&s, "pt");
	s64 unit_ns, ns;

	*d = (struct duration){ };
	if (is_digit(*s) && scan_clock_face(p, d))
		return true;
	while (scan_amount(&s, separators, habits, &d->bare, d)) {
		unit_ns = scan_unit(&s, is_iso);
		if (end && (!unit_ns || unit_ns >= d->written_ns))
			break;
		d->has_parts = end;
		end = s;
		if (!unit_ns)
			break;
		if (!log_number__to_ns(d->bare, unit_ns, &ns, &d->resolution_ns))
			return false;
		d->ns = min_t(s64, (d->ns + ns), LOG_NS_MAX);
		d->written_ns = unit_ns;
		/* A fraction is the last part. "5ms, 20us" are two durations. */
		if (d->bare.exponent < 0)
			break;
		if (unit_ns < LOG_SECOND_NS || (!eat_word(&s, " and ") && !eat_word(&s, ", ")))
			eat(&s, ' ');
	}
	if (!end || is_alnum(*end) || (is_one_of(*end, ".:") && is_digit(end[1])) ||
	    (*end == '/' && is_letter(end[1])))
		return false;
	*p = end;
	return true;
}

const char *log_duration__skip(const char *p, bool has_label)
{
	struct log_habits habits;
	const char *unit = p;
	struct duration d;

	/* Most numbers plainly have no unit. */
	while (is_digit(*unit) || (is_one_of(*unit, ".,'_") && is_digit(unit[1])))
		unit++;
	if (!has_label && unit > p &&
	    !is_one_of(to_lower(*skip_blanks(unit)), "ehmnsu\xb5\xc2\xce"))
		return NULL;
	habits = (struct log_habits){ };
	if ((unit == p && *p != 'P') || !scan(&p, ".,'_", &habits, &d))
		return NULL;
	/* "512m" may be a size, and "12:00:00" a time of day. */
	if (has_label || d.has_parts)
		return p;
	return d.written_ns && d.written_ns < LOG_DAY_NS && !is_one_of(p[-1], "mh") ? p : NULL;
}

static bool store(struct log_record *rec, const char **p, const char *separators, s64 unit_ns)
{
	struct log_entry *entry = &rec->entry;
	const char *start = *p;
	struct duration d;

	if (!scan(p, separators, rec->habits, &d))
		return false;
	unit_ns = unit_ns ?: rec->habits->unit_ns;
	if (!d.written_ns && !unit_ns) {
		rec->lacks_unit = true;
		return true;
	}
	if (!d.written_ns && !log_number__to_ns(d.bare, unit_ns, &d.ns, &d.resolution_ns))
		return false;
	entry->has_duration = true;
	entry->duration_ns = d.ns;
	entry->duration_resolution_ns = d.resolution_ns;
	if (d.is_unclear)
		LOG_SET_TEXT(rec->unclear, start, strspn(start, "0123456789.,"));
	return true;
}

bool log_record__scan_duration(struct log_record *rec, const char **p, s64 unit_ns)
{
	return store(rec, p, ".,'_", unit_ns);
}

/* "", "-", "null" and "-1" all do. A cell in another script may well be a number. */
static bool says_none(const char *cell)
{
	if (*cell == '-' || eat_word(&cell, "\u2013") || eat_word(&cell, "\u2014"))
		return true;
	while (*cell && !is_digit(*cell) && !(*cell & 0x80))
		cell++;
	return !*cell;
}

bool log_record__cell_duration(struct log_record *rec, const char *cell, s64 unit_ns)
{
	char padded[AMOUNT_CHARS];

	cell = skip_blanks(cell);
	if (!is_digit(*cell)) {
		if (says_none(cell))
			return true;
		eat_one_of(&cell, "+'");
		if (is_one_of(*cell, ".,")) {
			snprintf(padded, sizeof(padded), "0%s", cell);
			cell = padded;
		}
	}
	if (store(rec, &cell, ".,'_ ", unit_ns) && !*skip_blanks(cell))
		return true;
	rec->entry.has_duration = false;
	rec->entry.duration_ns = 0;
	return false;
}

void log_habits__label(struct log_habits *habits, const char *label, size_t len)
{
	if (!habits->label[0])
		LOG_SET_TEXT(habits->label, label, strnlen(label, min(len, sizeof(habits->label))));
}

const char *log_duration__format(char *buf, s64 ns)
{
	snprintf(buf, LOG_DURATION_CHARS, " dur=%lld.%03dus", (long long)(ns / 1000),
		 abs((int)(ns % 1000)));
	return buf;
}
