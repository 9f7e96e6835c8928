// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/compiler.h>
#include <clocks/array.h>

#include "stack.h"

static size_t hash_stack(long key, void *context __maybe_unused)
{
	return str_hash(((const struct stack *)key)->frames);
}

static bool same_stack(long left, long right, void *context __maybe_unused)
{
	const struct stack *a = (const struct stack *)left, *b = (const struct stack *)right;

	return !strcmp(a->frames, b->frames) && !strcmp(a->function, b->function);
}

void stack_tally__init(struct stack_tally *tally)
{
	*tally = (struct stack_tally) { };
	hashmap__init(&tally->by_frames, hash_stack, same_stack, NULL);
}

static void delete_count(struct stack_count *count)
{
	stack__exit(&count->stack);
	stack__exit(&count->waker.stack);
	free(count);
}

void stack_tally__exit(struct stack_tally *tally)
{
	for (size_t i = 0; i < tally->nr; i++)
		delete_count(tally->counts[i]);
	free(tally->counts);
	hashmap__clear(&tally->by_frames);
}

static struct stack_count *new_count(struct stack_tally *tally, const struct stack *stack)
{
	struct stack_count **counts = array__grow(tally->counts, tally->nr, sizeof(*counts));
	struct stack_count *count;

	if (!counts)
		return NULL;
	tally->counts = counts;

	count = calloc(1, sizeof(*count));
	if (!count)
		return NULL;
	if (stack__copy(&count->stack, stack) ||
	    hashmap__add(&tally->by_frames, &count->stack, count)) {
		delete_count(count);
		return NULL;
	}
	counts[tally->nr++] = count;
	return count;
}

struct stack_count *stack_tally__add(struct stack_tally *tally, const struct stack *stack,
				     u64 weight)
{
	struct stack_count *count;

	if (!hashmap__find(&tally->by_frames, stack, &count))
		count = new_count(tally, stack);
	if (!count)
		return NULL;

	count->nr++;
	count->weight += weight;
	tally->total_nr++;
	tally->total_weight += weight;
	return count;
}

static int by_function(const void *left, const void *right)
{
	const struct stack_count * const *a = left, * const *b = right;

	return strcmp((*a)->stack.function, (*b)->stack.function);
}

static int by_weight(const void *left, const void *right)
{
	const struct stack_count * const *a = left, * const *b = right;

	if ((*a)->weight != (*b)->weight)
		return (*a)->weight > (*b)->weight ? -1 : 1;
	return strcmp((*a)->stack.frames, (*b)->stack.frames);
}

const char *stack_tally__sort(struct stack_tally *tally)
{
	struct stack_count **counts = tally->counts;
	const char *heaviest = NULL;
	u64 most = 0, sum = 0;

	if (!tally->nr)
		return NULL;

	qsort(counts, tally->nr, sizeof(*counts), by_function);
	for (size_t i = 0; i < tally->nr; i++) {
		if (i && by_function(&counts[i - 1], &counts[i]))
			sum = 0;
		sum += counts[i]->weight;
		if (sum > most) {
			most = sum;
			heaviest = counts[i]->stack.function;
		}
	}
	qsort(counts, tally->nr, sizeof(*counts), by_weight);
	return heaviest;
}

u64 stack_tally__weight_in(const struct stack_tally *tally, const char *function)
{
	u64 weight = 0;

	for (size_t i = 0; i < tally->nr; i++) {
		if (!strcmp(tally->counts[i]->stack.function, function))
			weight += tally->counts[i]->weight;
	}
	return weight;
}
