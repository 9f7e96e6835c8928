/* SPDX-License-Identifier: GPL-2.0 */
/* The words and figures that all outputs share. */
#ifndef __PERF_LATENCY_OUTPUT_TEXT_H
#define __PERF_LATENCY_OUTPUT_TEXT_H

#include <stdio.h>

#include "util/latency/model/model.h"

#define TEXT_MAX	64

/* Those that take @buf write at most TEXT_MAX bytes there, and return the text. */

/* In milliseconds, rounded up to the microsecond so that a bound stays true. */
const char *text__ms(char *buf, u64 ns);
/* With four digits, in a unit that suits it. */
const char *text__length(char *buf, double ns);
/* The wall clock at @time in ISO 8601, and its bound. NULL if it is not known. */
const char *text__wall_clock(char *buf, const struct wall *wall, s64 time, u64 *bound);
/* Its name at @time and its id, such as "nginx 42". This is not safe to print. */
const char *text__thread(char *buf, const struct model_thread *thread, s64 time);
/* Such as "a timer", or a thread. This is not safe to print either. */
const char *text__waker(char *buf, const struct wake *wake, s64 time);

const char *text__state(enum thread_state state);

static inline const char *text__plural(u64 nr)
{
	return nr == 1 ? "" : "s";
}

/* Print @text on standard output, safely. Returns its length. */
int text__print(const char *text);

/*
 * Store in @shown the part of the stack of @wake that is the waker's own, and return it.
 * The thread that an interrupt happened to hit has no part in it. NULL if there is no stack.
 */
const struct stack *wake__shown_stack(const struct wake *wake, struct model *model,
				      struct stack *shown);

/* What limits an answer: a word for programs, and a sentence that says what to change. */
struct note_text {
	const char *name, *text;
};

struct json_object;

/* Both take those of @texts whose bits are in @mask. */
void notes__print(const struct note_text *texts, u32 mask, int indent);
void notes__add_json(const struct note_text *texts, u32 mask, struct json_object *parent);

/* Print a word after the @column that the line has reached, or wrap. Returns the new column. */
int text__print_wrapped(const char *joint, const char *word, int len, int column, int indent);

#endif /* __PERF_LATENCY_OUTPUT_TEXT_H */
