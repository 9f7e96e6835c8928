// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "names.h"
#include "stack.h"

#define KERNEL_FRAMES_SHOWN	2
#define WANTED			UINT32_MAX

struct stacks {
	int depth;
	/* The frames of each stack, as bytes. Their numbers index @list. */
	struct names *keys;
	struct stack **list;
	size_t nr;
	/* By reference: 0, WANTED, or the number of the stack. */
	u32 *numbers;
	u32 nr_refs;
	size_t nr_wanted;
};

struct stacks *stacks__new(int depth)
{
	struct stacks *stacks = calloc(1, sizeof(*stacks));

	if (!stacks)
		return NULL;
	stacks->depth = depth;
	stacks->keys = names__new();
	if (stacks->keys)
		return stacks;
	free(stacks);
	return NULL;
}

void stacks__delete(struct stacks *stacks)
{
	if (!stacks)
		return;

	for (size_t i = 0; i < stacks->nr; i++)
		free(stacks->list[i]);
	free(stacks->list);
	free(stacks->numbers);
	names__delete(stacks->keys);
	free(stacks);
}

int stacks__reserve(struct stacks *stacks, u32 nr)
{
	stacks->numbers = calloc((size_t)nr + 1, sizeof(*stacks->numbers));
	stacks->nr_refs = stacks->numbers ? nr : 0;
	return stacks->numbers ? 0 : -ENOMEM;
}

const struct stack *stacks__get(struct stacks *stacks, u32 ref)
{
	if (ref == NO_STACK)
		return NULL;

	if (!stacks->numbers[ref]) {
		stacks->numbers[ref] = WANTED;
		stacks->nr_wanted++;
	}
	return stacks->numbers[ref] == WANTED ? NULL : stacks->list[stacks->numbers[ref] - 1];
}

size_t stacks__nr_wanted(const struct stacks *stacks)
{
	return stacks->nr_wanted;
}

bool stacks__is_wanted(const struct stacks *stacks, u32 ref)
{
	return ref <= stacks->nr_refs && stacks->numbers[ref] == WANTED;
}

static bool is_in_kernel(const struct frame *frame)
{
	return frame->kind >= FRAME_KERNEL;
}

/* Leave out the scheduler, repeats, libc's internals and the code that starts a thread. */
static u32 choose_shown(const struct stack *stack, int depth, struct frame *shown)
{
	const struct frame *frame = stack->frames, *end = frame + stack->nr_frames;
	const struct frame *last = end - 1;
	bool is_truncated = last > frame && !strcmp(last->name, FRAME_TRUNCATED);
	int nr = 0, nr_kernel = 0;

	while (end > frame && end[-1].kind != FRAME_OWN)
		end--;
	if (end == frame)
		end = last + !is_truncated;

	for (; frame < end && (is_in_kernel(frame) || nr - nr_kernel < depth); frame++) {
		if (frame->kind == FRAME_SCHEDULER ||
		    (frame->kind == FRAME_KERNEL && nr_kernel == KERNEL_FRAMES_SHOWN) ||
		    (frame->kind == FRAME_NAMELESS && nr && shown[nr - 1].name == frame->name))
			continue;
		/* Of a call into libc, only the function that was called is shown. */
		if (frame->kind == FRAME_LIBC && frame + 1 < end && frame[1].kind == FRAME_LIBC &&
		    end[-1].kind == FRAME_OWN)
			continue;
		nr_kernel += is_in_kernel(frame);
		shown[nr++] = *frame;
	}
	if (!nr)
		shown[nr++] = stack->frames[0];
	if (is_truncated && nr - nr_kernel < depth)
		shown[nr++] = *last;
	return nr;
}

static const char *innermost(const struct stack *stack, enum frame_kind kind)
{
	for (u32 i = 0; i < stack->nr_frames; i++) {
		if (stack->frames[i].kind == kind)
			return stack->frames[i].name;
	}
	return NULL;
}

/* The last of @frames is no frame. It keeps stacks apart that differ only in that name. */
static struct stack *findnew(struct stacks *stacks, const struct frame *frames, u32 nr_frames)
{
	const void *key = names__add(stacks->keys, frames, (nr_frames + 1) * sizeof(*frames));
	struct stack *stack;

	if (key && name__number(key) < stacks->nr)
		return stacks->list[name__number(key)];

	stack = key ? malloc(sizeof(*stack)) : NULL;
	if (!stack || !array__push(stacks->list, stacks->nr)) {
		free(stack);
		return NULL;
	}
	*stack = (struct stack) { .frames = key, .nr_frames = nr_frames, .number = stacks->nr };
	stacks->list[stacks->nr - 1] = stack;
	return stack;
}

int stacks__set(struct stacks *stacks, u32 ref, const struct frame *frames, u32 nr_frames)
{
	struct frame key[STACK_MAX_FRAMES + 1];
	struct stack *stack, *shown;

	memcpy(key, frames, nr_frames * sizeof(*frames));
	key[nr_frames] = (struct frame) { };
	stack = findnew(stacks, key, nr_frames);
	if (!stack)
		return -ENOMEM;

	if (!stack->shown) {
		u32 nr_shown = choose_shown(stack, stacks->depth, key);

		stack->function = innermost(stack, FRAME_OWN) ?: innermost(stack, FRAME_RUNTIME) ?:
				  key[0].name;
		key[nr_shown] = (struct frame) { .name = stack->function };
		shown = findnew(stacks, key, nr_shown);
		if (!shown)
			return -ENOMEM;
		shown->function = stack->function;
		shown->shown = shown;
		stack->shown = shown;
	}
	stacks->numbers[ref] = stack->number;
	stacks->nr_wanted--;
	return 0;
}

bool starts_with_any(const char *text, const char * const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (!strncmp(text, *prefixes, strlen(*prefixes)))
			return true;
	}
	return false;
}

const struct frame *stack__find(const struct stack *stack, const char * const *prefixes)
{
	for (u32 i = 0; stack && i < stack->nr_frames; i++) {
		if (starts_with_any(stack->frames[i].name, prefixes))
			return &stack->frames[i];
	}
	return NULL;
}
