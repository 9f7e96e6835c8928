/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_VALUES_H
#define __PERF_LATENCY_INPUT_LOG_VALUES_H

/* Cut a JSON document of any size into values that are small enough to parse. */

#include "source.h"

struct json_object;
struct json_tokener;

#define LOG_JSON_BLANKS	" \t\r\n"

/*
 * @text is the value that was taken last; if that was longer than LOG_LINE_MAX, @len
 * is 0. A failure to read looks like the end of the input.
 */
struct log_values {
	struct log_source *source;
	const char *at, *end;
	bool at_end;
	struct json_tokener *tokener;
	struct json_object *parsed;
	u64 newlines;
	size_t len;
	char text[LOG_LINE_MAX + 1];
};

/* Returns NULL if out of memory. */
struct log_values *log_values__new(struct log_source *source);
void log_values__delete(struct log_values *values);

/* Step over blanks, and return the next character, or EOF. */
int log_values__peek(struct log_values *values);
/* Step over blanks, and over the next character if that is @c. */
bool log_values__eat(struct log_values *values, char c);
/* Take the next value, without checking it. False if it is cut short. */
bool log_values__take(struct log_values *values);
/* Parse it into *@value, which lasts until the next call. Returns NULL, or what is wrong. */
const char *log_values__parse(struct log_values *values, struct json_object **value);

/* Where the value of the first member called @quoted_name starts in @text; or "". */
const char *log_json__find(const char *text, const char *quoted_name);
/* Read a number in @unit_ns. json-c keeps a number's own digits, so it passes through no double. */
bool log_json__time(const char *text, s64 unit_ns, s64 *ns, s64 *resolution_ns);
/* Read a pid or a tid, or return -1. */
s32 log_json__id(const char *text);

#endif /* __PERF_LATENCY_INPUT_LOG_VALUES_H */
