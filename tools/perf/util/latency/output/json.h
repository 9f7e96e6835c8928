/* SPDX-License-Identifier: GPL-2.0 */
/*
 * JSON, through json-c. Each function adds a member @key to the object @parent; with a NULL key,
 * an element to the array @parent; with a NULL parent, nothing. Keys are not copied. If memory
 * runs out, that is remembered, and json__print() fails.
 */
#ifndef __PERF_LATENCY_OUTPUT_JSON_H
#define __PERF_LATENCY_OUTPUT_JSON_H

#include <stdio.h>

#include "util/latency/model/stack.h"

struct json_object;

struct json_object *json__object(struct json_object *parent, const char *key);
struct json_object *json__array(struct json_object *parent, const char *key);

void json__null(struct json_object *parent, const char *key);
void json__bool(struct json_object *parent, const char *key, bool value);
void json__int(struct json_object *parent, const char *key, s64 value);
/* null unless @is_known. */
void json__maybe_int(struct json_object *parent, const char *key, bool is_known, s64 value);
/* null for CLOCK_BOUND_UNKNOWN. */
void json__bound(struct json_object *parent, const char *key, u64 bound);
/* A number with three decimals, which is exact at any size. @value is not negative. */
void json__thousandths(struct json_object *parent, const char *key, s64 value);
/* null for NULL. */
void json__text(struct json_object *parent, const char *key, const char *text);
void json__bytes(struct json_object *parent, const char *key, const char *text, size_t len);
/* Members such as "running_ns" for the first @nr states. CLOCK_BOUND_UNKNOWN gives null. */
void json__split(struct json_object *parent, const u64 *ns, int nr);
/* The names of the frames, innermost first. NULL has none. */
void json__frames(struct json_object *parent, const char *key, const struct stack *stack);

/* Print @root on one line, or indented and with a final newline, and free it. 0 or -ENOMEM. */
int json__print(FILE *out, struct json_object *root, bool is_indented);

#endif /* __PERF_LATENCY_OUTPUT_JSON_H */
