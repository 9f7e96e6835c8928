/* SPDX-License-Identifier: GPL-2.0 */
/* Call stacks as names, and how often each was seen. */
#ifndef __PERF_LATENCY_INPUT_STACK_H
#define __PERF_LATENCY_INPUT_STACK_H

#include "util/hashmap.h"
#include "pass.h"

/**
 * struct stack - a call stack
 * @frames: innermost first, each ended by '\n'. The kernel's end in " [k]".
 * @function: the innermost that is the program's own, not the kernel's or the
 *	language runtime's; failing that, the innermost.
 * @is_timer: a timer has expired
 */
struct stack {
	char *frames;
	char *function;
	bool is_timer;
};

/* Keep up to @depth frames of user space. Returns 0 or -ENOMEM. */
int stack__of_sample(struct stack *stack, struct perf_sample *sample, struct evsel *evsel,
		     struct machine *machine, int depth);
int stack__copy(struct stack *to, const struct stack *from);
void stack__exit(struct stack *stack);
/* As a JSON list, on standard output. */
void stack__print_json_frames(const struct stack *stack);

/* What ended a wait of @wait_ns, which is 0 if nothing is known. */
struct waker {
	u64 wait_ns;
	enum event_context context;
	s32 pid, tid;
	/* Empty if not known. */
	char comm[16];
	struct stack stack;
};

struct stack_count {
	struct stack stack;
	/* Samples, or waits. */
	u64 nr;
	/* Samples, or nanoseconds of waiting. */
	u64 weight;
	/* Of the longest wait. */
	struct waker waker;
};

struct stack_tally {
	struct hashmap by_frames;
	struct stack_count **counts;
	size_t nr;
	u64 total_nr, total_weight;
};

void stack_tally__init(struct stack_tally *tally);
void stack_tally__exit(struct stack_tally *tally);
/* NULL: out of memory. */
struct stack_count *stack_tally__add(struct stack_tally *tally, const struct stack *stack,
				     u64 weight);
/* Heaviest first. Returns the function whose stacks weigh the most, or NULL. */
const char *stack_tally__sort(struct stack_tally *tally);
u64 stack_tally__weight_in(const struct stack_tally *tally, const char *function);

#endif /* __PERF_LATENCY_INPUT_STACK_H */
