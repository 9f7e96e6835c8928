/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_FIELDS_H
#define __PERF_LATENCY_INPUT_LOG_FIELDS_H

/* From the values in a line to the durations and ids of its record. */

#include "key.h"

/* Match a number that can be a pid or a tid. */
bool log_id__scan(const char **p, s32 *id);

/* Store @len bytes of @text in an array of a log_entry, cut to fit. */
void log_text__set(char *field, size_t size, const char *text, size_t len);
#define LOG_SET_TEXT(field, text, len)	log_text__set(field, sizeof(field), text, len)
/* Likewise for the id of a trace or a span. Text that is no such id changes nothing. */
void log_hex_id__set(char *field, size_t size, const char *text, size_t len);
#define LOG_SET_ID(field, text, len)	log_hex_id__set(field, sizeof(field), text, len)

/* Store an id or a name, if it is valid and @rec has none in that role yet. */
void log_record__set(struct log_record *rec, int role, const char *text, size_t len);

/* The best field of a JSON object or a CSV row in each role; @value may be NULL. */
struct log_fields {
	struct log_key key[LOG_ROLE_NR];
	const char *value[LOG_ROLE_NR];
};

/* Return an enum log_parsed or a negative errno. */
int log_record__from_fields(struct log_record *rec, const struct log_fields *fields,
			    struct log_error *err);

/* duration.c */

/* A bit of log_habits.marks: semicolons separate the columns, as where decimals have a comma. */
#define LOG_MARKS_SEMICOLONS	1

/* Note where durations are found, unless that has been noted. */
void log_habits__label(struct log_habits *habits, const char *label, size_t len);

/*
 * Match a duration, such as "12.5 ms", "2s 250ms", "PT0.25S" or "00:00:00.250", and store
 * it in @rec. A bare number is in @unit_ns or else in the user's unit; with neither, it
 * matches but only sets @rec->lacks_unit.
 */
bool log_record__scan_duration(struct log_record *rec, const char **p, s64 unit_ns);
/* The same for all of @cell, which may also say that there is no duration. */
bool log_record__cell_duration(struct log_record *rec, const char *cell, s64 unit_ns);
/* The end of the duration at @p, or NULL. Without a label, it must end in a clear unit. */
const char *log_duration__skip(const char *p, bool has_label);

#define LOG_DURATION_CHARS	32

/* " dur=12.345us", for the text of a span whose trace gives only its ends. Return @buf. */
const char *log_duration__format(char *buf, s64 ns);

/* search.c */

/* Fill in the duration and the ids that @rec lacks, where free text states them. */
void log_record__search(struct log_record *rec, const char *text);
/* Does a label such as "start_time=" stand just before @stamp in @line? */
bool log_label__is_start(const char *line, const char *stamp, const struct log_habits *habits);

/* columns.c */

/* Take the duration from the column of @line that the user named. */
void log_record__take_column(struct log_record *rec, const char *line);
/*
 * If @line logs a web request and has numbers with no label, say in @buf, of
 * LOG_MESSAGE_MAX bytes, how to take one of them for the duration.
 */
bool log_columns__advise(const char *line, char *buf);

#endif /* __PERF_LATENCY_INPUT_LOG_FIELDS_H */
