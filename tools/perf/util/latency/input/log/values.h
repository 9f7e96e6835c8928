/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_VALUES_H
#define __PERF_LATENCY_INPUT_LOG_VALUES_H

/* Cut a JSON document of any size into values that are small enough to parse. */

#include "source.h"

#define LOG_JSON_BLANKS	" \t\r\n"

/*
 * Set @source and leave the rest zero. @text is the value that was taken last;
 * if that was longer than LOG_LINE_MAX, @len is 0. A failure to read looks like
 * the end of the input.
 */
struct log_values {
	struct log_source *source;
	const char *at, *end;
	bool at_end;
	u64 newlines;
	size_t len;
	char text[LOG_LINE_MAX + 1];
};

/* Step over blanks, and return the next character, or EOF. */
int log_values__peek(struct log_values *values);
/* Step over blanks, and over the next character if that is @c. */
bool log_values__eat(struct log_values *values, char c);
/* Take the next value, without checking it. False if the input ends first. */
bool log_values__take(struct log_values *values);

#endif /* __PERF_LATENCY_INPUT_LOG_VALUES_H */
