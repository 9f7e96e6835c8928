// SPDX-License-Identifier: GPL-2.0
/*
 * The runs of all threads are sorted by their starts. A binary tree over blocks of them has
 * the latest end and the earliest previous end below each node. A search skips the nodes whose
 * runs have all ended, and those whose threads have all been met already.
 */
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "runs.h"

#define BLOCK_RUNS	8

struct node {
	s64 end, previous_end;
};

struct run_index {
	struct run *runs;
	size_t nr;
	/* Node 1 is the root, and node n has the children 2n and 2n + 1. */
	struct node *nodes;
	size_t nr_leaves;
};

struct search {
	s64 first, last;
	/* Only runs whose previous end is below this are wanted. */
	s64 limit;
	run_visitor visit;
	void *context;
	bool takes_outsiders;
};

void run_index__delete(struct run_index *index)
{
	if (index) {
		free(index->runs);
		free(index->nodes);
	}
	free(index);
}

static int add_run(struct run_index *index, const struct model_thread *thread, s64 start, s64 end,
		   u16 cpu)
{
	struct run *run = array__push(index->runs, index->nr);
	bool is_first = index->nr < 2 || !run || run[-1].thread != thread;

	if (!run)
		return -ENOMEM;
	*run = (struct run) { start, end, is_first ? INT64_MIN : run[-1].end, thread, cpu };
	return 0;
}

static int add_runs(struct run_index *index, const struct model_thread *thread)
{
	if (!model_thread__has_schedule(thread) && thread->first_seen)
		return add_run(index, thread, thread->first_seen, thread->last_seen, NO_CPU);

	for_each_slice(slice, thread, 0, CLOCK_TIME_MAX) {
		if ((slice->state == STATE_RUNNING || slice->sum) &&
		    add_run(index, thread, slice->start, slice__end(slice), slice->cpu))
			return -ENOMEM;
	}
	return 0;
}

static void widen(struct node *node, s64 end, s64 previous_end)
{
	node->end = max(node->end, end);
	node->previous_end = min(node->previous_end, previous_end);
}

static int build(struct run_index *index, const struct model *model)
{
	for (size_t i = 0; i < model->nr_threads; i++) {
		if (add_runs(index, model->threads[i]))
			return -ENOMEM;
	}
	if (index->nr)
		qsort(index->runs, index->nr, sizeof(*index->runs), earliest_first);

	for (index->nr_leaves = 1; index->nr_leaves * BLOCK_RUNS < index->nr;)
		index->nr_leaves *= 2;
	index->nodes = calloc(2 * index->nr_leaves, sizeof(*index->nodes));
	if (!index->nodes)
		return -ENOMEM;

	for (size_t i = 0; i < 2 * index->nr_leaves; i++)
		index->nodes[i] = (struct node) { INT64_MIN, INT64_MAX };
	for (size_t i = 0; i < index->nr; i++)
		widen(&index->nodes[index->nr_leaves + i / BLOCK_RUNS], index->runs[i].end,
		      index->runs[i].previous_end);
	for (size_t i = 2 * index->nr_leaves - 1; i > 1; i--)
		widen(&index->nodes[i / 2], index->nodes[i].end, index->nodes[i].previous_end);
	return 0;
}

/* Node @n stands for @nr runs from number @from on. */
static int descend(const struct run_index *index, const struct search *search, size_t n,
		   size_t from, size_t nr)
{
	int ret = 0;

	if (index->nodes[n].end < search->first || index->nodes[n].previous_end >= search->limit ||
	    index->runs[from].start > search->last)
		return 0;
	if (nr > BLOCK_RUNS)
		return descend(index, search, 2 * n, from, nr / 2) ?:
		       descend(index, search, 2 * n + 1, from + nr / 2, nr / 2);

	for (size_t i = from; !ret && i < min(from + nr, index->nr); i++) {
		const struct run *run = &index->runs[i];

		if (run->start <= search->last && run->end >= search->first &&
		    run->previous_end < search->limit &&
		    (search->takes_outsiders || !run->thread->is_outsider))
			ret = search->visit(run, search->context);
	}
	return ret;
}

static int search_runs(struct model *model, struct search search)
{
	if (!model->runs) {
		struct run_index *index = calloc(1, sizeof(*index));

		if (!index || build(index, model)) {
			run_index__delete(index);
			return -ENOMEM;
		}
		model->runs = index;
	}
	return descend(model->runs, &search, 1, 0, model->runs->nr_leaves * BLOCK_RUNS);
}

int model__visit_runs(struct model *model, s64 first, s64 last, run_visitor visit, void *context)
{
	return search_runs(model, (struct search) { first, last, INT64_MAX, visit, context, true });
}

int model__visit_running_threads(struct model *model, s64 first, s64 last, run_visitor visit,
				 void *context)
{
	return search_runs(model, (struct search) { first, last, first, visit, context, false });
}
