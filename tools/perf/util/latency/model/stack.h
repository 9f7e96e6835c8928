/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call stacks, which are loaded on demand because unwinding is slow.
 *
 * The schedule has only a reference to each stack. stacks__get() returns NULL for one that is
 * not loaded yet, and notes that it is wanted. So a command runs its analysis, has the wanted
 * stacks loaded, and runs the analysis again, until nothing more is wanted.
 */
#ifndef __PERF_LATENCY_MODEL_STACK_H
#define __PERF_LATENCY_MODEL_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#define STACK_MAX_FRAMES	127
/* References count the samples of the recording from 1. */
#define NO_STACK		0

/* The name of the outermost frame of a stack whose real outer frames are missing. */
#define FRAME_TRUNCATED		"[truncated]"

enum frame_kind {
	/* The program's own code, or a library that is not its language's runtime. */
	FRAME_OWN,
	FRAME_LIBC,
	FRAME_RUNTIME,
	/* Code of user space that has no symbol. It is named after its file. */
	FRAME_NAMELESS,
	FRAME_KERNEL,
	/* Kernel code that has no symbol, or that every wait or wake-up goes through. */
	FRAME_SCHEDULER,
};

/* Stacks are compared byte by byte, so this has no padding. */
struct frame {
	/* One of the model's names. Those of the kernel end in " [k]". */
	const char *name;
	unsigned long kind;
};

/**
 * struct stack - a call stack; equal stacks are the same object
 * @frames: innermost first
 * @nr_frames: at least 1
 * @number: stacks are numbered from 1
 * @function: the innermost frame that is the program's own; else its runtime's; else any
 * @shown: the same stack without the frames that tell a reader nothing
 */
struct stack {
	const struct frame *frames;
	u32 nr_frames;
	u32 number;
	const char *function;
	const struct stack *shown;
};

struct stacks;

/* @depth frames of user space are shown of each stack. NULL: out of memory. */
struct stacks *stacks__new(int depth);
void stacks__delete(struct stacks *stacks);

/* Make room for the references up to @nr. Returns 0 or -ENOMEM. */
int stacks__reserve(struct stacks *stacks, u32 nr);
const struct stack *stacks__get(struct stacks *stacks, u32 ref);

/* For the loader. */
size_t stacks__nr_wanted(const struct stacks *stacks);
bool stacks__is_wanted(const struct stacks *stacks, u32 ref);
/* Store the stack of a wanted @ref. Returns 0 or -ENOMEM. */
int stacks__set(struct stacks *stacks, u32 ref, const struct frame *frames, u32 nr_frames);

/* The innermost frame whose name starts with one of @prefixes, which ends in NULL; or NULL. */
const struct frame *stack__find(const struct stack *stack, const char * const *prefixes);
bool starts_with_any(const char *text, const char * const *prefixes);

#endif /* __PERF_LATENCY_MODEL_STACK_H */
