/* SPDX-License-Identifier: GPL-2.0 */
/* What stacks mean, in the words of the people who run the programs. */
#ifndef __PERF_LATENCY_ANALYSIS_RULES_H
#define __PERF_LATENCY_ANALYSIS_RULES_H

#include "util/latency/model/stack.h"

/**
 * struct rule - a stack that has one of @frames is such a thing
 * @name: a word for programs
 * @words: for people
 * @frames: the starts of the names of frames
 * @is_wait: it is only about the stack of a wait
 * @is_lock: such a wait is never that of an idle thread
 * @is_common: any code does some of it, so one stack says nothing
 */
struct rule {
	const char *name, *words;
	const char *frames[16];
	bool is_wait, is_lock, is_common;
};

/* The first rule that fits @stack, which may be NULL; or NULL. An earlier rule says more. */
const struct rule *rule__find(const struct stack *stack, bool is_wait);

/* A runtime whose own functions have no names unless it is told to give them. */
enum runtime { RUNTIME_NONE, RUNTIME_JVM, RUNTIME_NODE, RUNTIME_PYTHON };

/* The runtime that hides names in @stack, which may be NULL. */
enum runtime stack__hidden_by(const struct stack *stack);
bool stack__is_go(const struct stack *stack);

#endif /* __PERF_LATENCY_ANALYSIS_RULES_H */
