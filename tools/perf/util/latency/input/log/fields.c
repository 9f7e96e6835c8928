// SPDX-License-Identifier: GPL-2.0
/* Stamps and ids, from fields whose role is known. */
#include <errno.h>
#include <linux/kernel.h>
#include <clocks/scan.h>
#include "fields.h"

/* The kernel's PID_MAX_LIMIT. A larger "thread id" is a pthread_t or a counter. */
#define ID_MAX		(4 * 1024 * 1024)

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

static void set_id(s32 *id, const char *text, size_t len)
{
	const char *p = text;
	struct log_number num;
	s64 value, step;
	char cell[16];
	s32 found;

	if (*id > 0 || len >= sizeof(cell))
		return;
	if (log_id__scan(&p, &found) && p == text + len) {
		*id = found;
		return;
	}
	/* A spreadsheet may have made it "1,234", "1.234" or "1234.0". */
	LOG_SET_TEXT(cell, text, len - (len && text[len - 1] == '.'));
	if (!log_number__cell(cell, &num))
		return;
	if (num.exponent == -3)
		num.exponent = 0;
	if (log_number__to_ns(num, 1, &value, &step) && value && value <= ID_MAX)
		*id = value;
}

void log_record__set(struct log_record *rec, int role, const char *text, size_t len)
{
	struct log_entry *e = &rec->entry;

	if (role == LOG_ROLE_PID || role == LOG_ROLE_TID) {
		set_id(role == LOG_ROLE_PID ? &e->pid : &e->tid, text, len);
	} else if (role == LOG_ROLE_THREAD && !e->thread_name[0]) {
		/* A number is a runtime's own. */
		if (strspn(text, "0123456789") < len)
			LOG_SET_TEXT(e->thread_name, text, len);
	} else if (role == LOG_ROLE_PROGRAM && !e->program[0]) {
		LOG_SET_TEXT(e->program, text, len);
	} else if (role == LOG_ROLE_TRACE && !e->trace_id[0]) {
		LOG_SET_ID(e->trace_id, text, len);
	} else if (role == LOG_ROLE_SPAN && !e->span_id[0]) {
		LOG_SET_ID(e->span_id, text, len);
	} else if (role == LOG_ROLE_PARENT && !e->parent_id[0]) {
		LOG_SET_ID(e->parent_id, text, len);
	} else if (role == LOG_ROLE_TRACEPARENT && len >= 55 && text[2] == '-' && text[35] == '-') {
		/* The version, the trace, the caller's span, and flags. */
		log_record__set(rec, LOG_ROLE_TRACE, text + 3, 32);
		log_record__set(rec, LOG_ROLE_PARENT, text + 36, 16);
	}
}

static int read_stamp(struct log_record *rec, const struct log_fields *fields,
		      struct log_error *err)
{
	const char *time = fields->value[LOG_ROLE_TIME], *date = fields->value[LOG_ROLE_DATE];
	const struct log_key *key = &fields->key[time ? LOG_ROLE_TIME : LOG_ROLE_DATE];
	const char *zone = fields->value[LOG_ROLE_ZONE];
	struct log_stamp *stamp = &rec->stamp;

	if (!time) {
		time = date;
		date = NULL;
	}
	if (!time || !strpbrk(time, "0123456789"))
		return 0;
	if (!log_stamp__cell(time, stamp) || is_letter(*skip_blanks(stamp->end))) {
		stamp->start = NULL;
		return log_fail(err, EBADMSG,
				"'%.60s' is not a time; write it as 2024-04-25T05:32:35.584Z, or describe it with --%s",
				time, LOG_OPT_PATTERN);
	}
	if (!log_stamp__is_number(stamp)) {
		if (date && !stamp->date.month && !clock_date__scan_day(&date, &stamp->date))
			return log_fail(err, EBADMSG,
					"'%.60s' is not a date; write it as 2024-04-25", date);
		zone = key->is_utc ? "Z" : zone;
		if (zone && !stamp->date.zone.is_present)
			clock_zone__scan(&zone, &stamp->date.zone);
	}
	log_stamp__set_unit(stamp, key->unit_ns);
	stamp->rounds = true;
	stamp->clock = key->clock;
	rec->entry.stamped = rec->entry.stamped ?: key->stamped;
	return 0;
}

int log_record__from_fields(struct log_record *rec, const struct log_fields *fields,
			    struct log_error *err)
{
	const struct log_key *key = &fields->key[LOG_ROLE_DURATION];
	const char *duration = fields->value[LOG_ROLE_DURATION];

	if (read_stamp(rec, fields, err))
		return err->code;
	if (!rec->stamp.start && !rec->collected)
		return LOG_PARSED_UNSTAMPED;

	for (int role = LOG_ROLE_PID; role < LOG_ROLE_NR; role++) {
		const char *value = fields->value[role];

		if (value && role != LOG_ROLE_MESSAGE)
			log_record__set(rec, role, value, strlen(value));
	}
	if (rec->payload)
		return LOG_PARSED_RECORD;
	if (duration && !log_record__cell_duration(rec, duration, key->unit_ns))
		return log_fail(err, EBADMSG,
				"'%.60s' is not a duration; write a number and a unit, such as 12.5ms",
				duration);
	/* Only web servers write 25/Apr/2024, and they differ in which end they stamp. */
	if (!rec->entry.stamped && rec->stamp.date.month && rec->stamp.start[2] == '/' &&
	    is_letter(rec->stamp.start[3]))
		rec->entry.stamped = key->stamped ?: LOG_STAMPED_EITHER;
	if (duration)
		log_habits__label(rec->habits, key->name, SIZE_MAX);
	else if (fields->value[LOG_ROLE_MESSAGE])
		log_record__search(rec, fields->value[LOG_ROLE_MESSAGE]);
	return LOG_PARSED_RECORD;
}
