/* SPDX-License-Identifier: GPL-2.0 */
/* A small writer of JSON, to standard output. A @key is NULL in an array and at the top. */
#ifndef __PERF_CLOCKS_JSON_H
#define __PERF_CLOCKS_JSON_H

#include <stdbool.h>
#include <linux/types.h>

/* Start with all zero. */
struct clock_json {
	int depth;
	bool needs_comma;
};

/* @bracket is that of an object or of an array. */
void clock_json__open(struct clock_json *json, const char *key, char bracket);
void clock_json__close(struct clock_json *json, char bracket);
void clock_json__string(struct clock_json *json, const char *key, const char *text);
void clock_json__integer(struct clock_json *json, const char *key, s64 value);
/* @word is a number, "true", "false" or "null". */
void clock_json__word(struct clock_json *json, const char *key, const char *word);

#endif /* __PERF_CLOCKS_JSON_H */
