/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_FIELDS_H
#define __PERF_LATENCY_INPUT_LOG_FIELDS_H

#include "format.h"
#include "key.h"

/* Match a number that can be a pid or a tid. */
bool log_id__scan(const char **p, s32 *id);

/* Store @len bytes of @text in an array of a log_entry, cut to fit. */
void log_text__set(char *field, size_t size, const char *text, size_t len);
#define LOG_SET_TEXT(field, text, len)	log_text__set(field, sizeof(field), text, len)
/* Likewise for the id of a trace or a span. Text that is no such id changes nothing. */
void log_hex_id__set(char *field, size_t size, const char *text, size_t len);
#define LOG_SET_ID(field, text, len)	log_hex_id__set(field, sizeof(field), text, len)

/*
 * Match a duration, such as "12.5 ms" or "1m2.5s", and store it in @rec. A bare
 * number is in @unit_ns or else in the user's unit; with neither, it matches
 * but only sets @rec->lacks_unit.
 */
bool log_record__scan_duration(struct log_record *rec, const char **p, s64 unit_ns);

#define LOG_DURATION_CHARS	32

/* " dur=12.345us", for the text of a span whose trace gives only its ends. Return @buf. */
const char *log_duration__format(char *buf, s64 ns);

/* Fill in the duration and the ids that @rec lacks from free text. */
void log_record__search(struct log_record *rec, const char *text);

/* The best field of a JSON object or a CSV row in each role; @value may be NULL. */
struct log_fields {
	struct log_key key[LOG_ROLE_NR];
	const char *value[LOG_ROLE_NR];
};

/* Return an enum log_parsed or a negative errno. */
int log_record__from_fields(struct log_record *rec, const struct log_fields *fields,
			    struct log_error *err);

#endif /* __PERF_LATENCY_INPUT_LOG_FIELDS_H */
