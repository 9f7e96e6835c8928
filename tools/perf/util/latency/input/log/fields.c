// SPDX-License-Identifier: GPL-2.0
/* Durations and ids, from named fields and from free text. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "fields.h"
#include "scan.h"

/* The kernel's PID_MAX_LIMIT. A larger "thread id" is a pthread_t or a counter. */
#define ID_MAX		(4 * 1024 * 1024)
/* How far to look back for the words that make a number a duration. */
#define LOOK_BACK	200

bool log_id__scan(const char **p, s32 *id)
{
	const char *s = *p;
	int value;

	if (!eat_digits(&s, 1, 8, &value) || is_alnum(*s) || !value || value > ID_MAX)
		return false;
	*id = value;
	*p = s;
	return true;
}

void log_text__set(char *field, size_t size, const char *text, size_t len)
{
	len = min(len, size - 1);
	memcpy(field, text, len);
	field[len] = '\0';
}

void log_hex_id__set(char *field, size_t size, const char *text, size_t len)
{
	size_t digits = 0;
	bool valid = false;

	for (size_t i = 0; i < len; i++) {
		if (!is_one_of(to_lower(text[i]), "0123456789abcdef-"))
			return;
		digits += text[i] != '-';
		valid |= text[i] != '-' && text[i] != '0';
	}
	if (!valid || digits >= size)
		return;
	memset(field, '0', size);
	field[--size] = '\0';
	while (len--) {
		if (text[len] != '-')
			field[--size] = to_lower(text[len]);
	}
}

static bool set_duration(struct log_record *rec, struct log_number num, s64 unit_ns)
{
	struct log_entry *entry = &rec->entry;

	if (!unit_ns)
		unit_ns = rec->bare_unit_ns;
	if (!unit_ns) {
		rec->lacks_unit = true;
		return true;
	}
	entry->has_duration = log_number__to_ns(num, unit_ns, &entry->duration_ns,
						&entry->duration_resolution_ns);
	return entry->has_duration;
}

/* The "1h2m" of Go's "1h2m3.5s". */
static s64 scan_hours_and_minutes(const char **p)
{
	s64 ns = 0;

	for (const char *unit = "hm"; *unit; unit++) {
		const char *s = *p;
		int n;

		if (eat_digits(&s, 1, 4, &n) && eat(&s, *unit) && is_digit(*s)) {
			ns += n * (*unit == 'h' ? LOG_HOUR_NS : LOG_MINUTE_NS);
			*p = s;
		}
	}
	return ns;
}

/* Match a number and its unit, which is left 0 if there is none. */
static bool scan_quantity(const char **p, struct log_number *num, s64 *unit_ns)
{
	const char *s;

	if (!log_number__scan(p, num))
		return false;
	s = skip_blanks(*p);
	*unit_ns = log_unit__scan(&s);
	if (*unit_ns)
		*p = s;
	return true;
}

bool log_record__scan_duration(struct log_record *rec, const char **p, s64 unit_ns)
{
	const char *s = *p;
	s64 large_ns = scan_hours_and_minutes(&s), written_ns;
	struct log_number num;

	if (!scan_quantity(&s, &num, &written_ns) || is_alnum(*s) ||
	    (is_one_of(*s, ".:") && is_digit(s[1])) || (large_ns && !written_ns))
		return false;
	if (!set_duration(rec, num, written_ns ?: unit_ns))
		return false;
	rec->entry.duration_ns = min_t(s64, (rec->entry.duration_ns + large_ns), LOG_NS_MAX);
	*p = s;
	return true;
}

const char *log_duration__format(char *buf, s64 ns)
{
	snprintf(buf, LOG_DURATION_CHARS, " dur=%lld.%03dus", (long long)(ns / 1000),
		 abs((int)(ns % 1000)));
	return buf;
}

/* Does one of @words occur shortly before @p? */
static bool follows(const char *text, const char *p, const char * const *words)
{
	for (const char *s = p - text > LOOK_BACK ? p - LOOK_BACK : text; s < p; s++) {
		if (!is_letter(*s) || (s > text && is_letter(s[-1])))
			continue;
		for (const char * const *word = words; *word; word++) {
			const char *rest = s;

			if (eat_word(&rest, *word))
				return true;
		}
	}
	return false;
}

/* "Finished in 3 ms" and "GET / 200 3 ms" are durations; "retry in 3 ms" is not. */
static bool reports_work(const char *text, const char *word, const char *word_end)
{
	static const char * const finished[] = {
		"completed", "finished", "done", "started", "served", "handled", "processed",
		"executed", "responded", NULL
	};
	static const char * const planned[] = { "retry", "again", "next", "expir", "will ", NULL };
	static const char * const request[] = {
		"get /", "post /", "put /", "patch /", "delete /", "head /", "options /", NULL
	};

	if (word_end - word == 2 && !memcmp(word, "in", 2))
		return (follows(text, word, finished) || follows(text, word, request)) &&
		       !follows(text, word, planned);
	return !is_letter(*word) && follows(text, word, request);
}

/* Take the number at @p for whatever the word before it says. */
static void consider_number(struct log_record *rec, const char *text, const char *p)
{
	const char *word, *word_end = p, *rest = p;
	struct log_entry *entry = &rec->entry;
	bool assigned = false, has_unit;
	struct log_number num;
	struct log_key key;
	s64 unit_ns = 0;

	while (word_end > text && is_one_of(word_end[-1], " \t=:\"'(")) {
		word_end--;
		assigned |= *word_end == '=' || *word_end == ':';
	}
	for (word = word_end; word > text && (is_alnum(word[-1]) || word[-1] == '_');)
		word--;
	scan_hours_and_minutes(&rest);
	has_unit = scan_quantity(&rest, &num, &unit_ns) && unit_ns;
	/* "[pid 12]" names the writer; "killed pid 12" does not. */
	assigned |= word > text && word[-1] == '[';

	if ((assigned || has_unit) && is_letter(*word) &&
	    log_key__classify(word, word_end - word, LOG_CLOCK_AUTO, &key)) {
		if (key.role == LOG_ROLE_PID && entry->pid < 0)
			log_id__scan(&p, &entry->pid);
		if (key.role == LOG_ROLE_TID && entry->tid < 0)
			log_id__scan(&p, &entry->tid);
		if (!entry->has_duration &&
		    (key.role == LOG_ROLE_DURATION || (key.role == LOG_ROLE_TIME && has_unit)))
			log_record__scan_duration(rec, &p, key.unit_ns);
	} else if (has_unit && !entry->has_duration && reports_work(text, word, word_end)) {
		log_record__scan_duration(rec, &p, 0);
	}
}

void log_record__search(struct log_record *rec, const char *text)
{
	for (const char *p = text; *p; p++) {
		if (is_digit(*p) && p > text && is_one_of(p[-1], " =:\"'(\t"))
			consider_number(rec, text, p);
	}
}

static void id_from_cell(const char *cell, s32 *id)
{
	struct log_number num;
	s64 value, step;

	if (!cell || !log_number__cell(cell, &num))
		return;
	/* An id has no fraction, so "1,234" and "1.234" are both grouped. */
	if (num.exponent == -3)
		num.exponent = 0;
	if (log_number__to_ns(num, 1, &value, &step) && value && value <= ID_MAX)
		*id = value;
}

/* "", "-", "null" and "-1" all do. A cell in another script may well be a number. */
static bool says_none(const char *cell)
{
	if (!cell || *cell == '-' || eat_word(&cell, "\u2013") || eat_word(&cell, "\u2014"))
		return true;
	while (*cell && !is_digit(*cell) && !(*cell & 0x80))
		cell++;
	return !*cell;
}

static int duration_from_cell(struct log_record *rec, const char *cell, s64 unit_ns,
			      struct log_error *err)
{
	const char *p = cell;
	struct log_number num;

	if (says_none(cell))
		return 0;
	if (log_number__cell(cell, &num) ? set_duration(rec, num, unit_ns) :
					   log_record__scan_duration(rec, &p, unit_ns) && !*p)
		return 0;
	return log_fail(err, EINVAL,
			"'%.60s' is not a duration; write a number and a unit, such as 12.5ms",
			cell);
}

int log_record__from_fields(struct log_record *rec, const struct log_fields *fields,
			    struct log_error *err)
{
	const char *time = fields->value[LOG_ROLE_TIME], *date = fields->value[LOG_ROLE_DATE];
	const struct log_key *key = &fields->key[LOG_ROLE_TIME];
	struct log_stamp *stamp = &rec->stamp, dated;
	char joined[128];

	if (!time) {
		time = date;
		date = NULL;
	}
	if (!time || !strpbrk(time, "0123456789"))
		return LOG_PARSED_UNSTAMPED;
	if (!log_stamp__cell(time, stamp)) {
		if (!is_digit(*time))
			return LOG_PARSED_UNSTAMPED;
		return log_fail(err, EINVAL,
				"'%.60s' is not a time; write it as 2024-04-25T05:32:35.584Z, or describe it with --%s",
				time, LOG_OPT_PATTERN);
	}
	if (date && stamp->shape == LOG_SHAPE_TIME) {
		snprintf(joined, sizeof(joined), "%.60s %.60s", date, time);
		if (!log_stamp__cell(joined, &dated))
			return log_fail(err, EINVAL,
					"'%.60s' is not a date; write it as 2024-04-25", date);
		*stamp = dated;
	}
	stamp->start = time;
	stamp->end = time + strlen(time);
	stamp->unit_given = key->unit_ns;
	if (stamp->unit_given)
		stamp->unit_ns = key->unit_ns;
	rec->clock = key->clock;
	rec->start_stamped = key->start;

	id_from_cell(fields->value[LOG_ROLE_PID], &rec->entry.pid);
	id_from_cell(fields->value[LOG_ROLE_TID], &rec->entry.tid);
	if (duration_from_cell(rec, fields->value[LOG_ROLE_DURATION],
			       fields->key[LOG_ROLE_DURATION].unit_ns, err))
		return err->code;
	if (fields->value[LOG_ROLE_MESSAGE] && !fields->value[LOG_ROLE_DURATION])
		log_record__search(rec, fields->value[LOG_ROLE_MESSAGE]);
	return LOG_PARSED_RECORD;
}
