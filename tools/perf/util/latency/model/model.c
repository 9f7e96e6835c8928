// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "ids.h"
#include "model.h"
#include "runs.h"

struct model *model__new(int stack_depth)
{
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return NULL;

	id_map__init(&model->by_tid);
	id_map__init(&model->by_inner_tid);
	id_map__init(&model->by_name);
	model->names = names__new();
	model->stacks = stacks__new(stack_depth);
	/* The empty name gets number 0, so that outputs can take 0 for none. */
	if (model->names && model->stacks && model__name(model, ""))
		return model;
	model__delete(model);
	return NULL;
}

void model__delete(struct model *model)
{
	if (!model)
		return;

	for (size_t i = 0; i < model->nr_threads; i++) {
		struct model_thread *thread = model->threads[i];

		free(thread->slices);
		free(thread->sums);
		free(thread->names);
		free(thread->samples.at);
		free(thread->writes.at);
		free(thread->events.at);
		free(thread);
	}
	for (size_t i = 0; i < model->nr_quotas; i++) {
		free(model->quotas[i]->throttles);
		free(model->quotas[i]->threads);
		free(model->quotas[i]);
	}
	free(model->threads);
	free(model->quotas);
	free(model->wakes);
	free(model->gaps.at);
	free(model->losses.at);
	free(model->wall.segments);
	free(model->wall.breaks);
	hashmap__clear(&model->by_tid);
	hashmap__clear(&model->by_inner_tid);
	hashmap__clear(&model->by_name);
	run_index__delete(model->runs);
	stacks__delete(model->stacks);
	names__delete(model->names);
	free(model);
}

const char *model__name(struct model *model, const char *text)
{
	return names__add(model->names, text, strlen(text));
}

struct model_thread *model__thread(const struct model *model, s32 tid, s64 time)
{
	struct model_thread *thread;

	if (!hashmap__find(&model->by_tid, tid, &thread))
		return NULL;
	while (thread->earlier && thread->born > time)
		thread = thread->earlier;
	return thread;
}

const struct gap *gaps__find(const struct gaps *gaps, s64 start, s64 end)
{
	size_t i = gaps->nr ? count_before(&gaps->at->end, gaps->nr, sizeof(*gaps->at), start + 1) :
			      0;

	return i < gaps->nr && gaps->at[i].start < end ? &gaps->at[i] : NULL;
}

static int is_in_process(const struct run *run, void *leader)
{
	return run->thread->leader == leader;
}

/* How often @time must be widened tenfold, from 10 us on, until the thread ran within it. */
static int distance_from_cpu(struct model *model, const struct model_thread *thread,
			     bool is_process, struct clock_time time)
{
	int distance = 0;

	for (u64 ns = 10 * NSEC_PER_USEC; ns <= 10 * NSEC_PER_SEC; ns *= 10, distance++) {
		s64 first = time_before(time.value, clock_bound__add(time.bound, ns));
		s64 last = time_after(time.value, clock_bound__add(time.bound, ns));

		if (model_thread__ran(thread, first, last) ||
		    (is_process && thread->has_siblings &&
		     model__visit_running_threads(model, first, last, is_in_process,
						  thread->leader) > 0))
			break;
	}
	return distance;
}

const struct model_thread *model__identify(struct model *model, s32 id, bool is_process,
					   struct clock_time time, u64 *pid_namespace)
{
	const struct hashmap *inner = &model->by_inner_tid;
	const struct model_thread *best = model__thread(model, id, time.value);
	struct hashmap_entry *entry;
	bool is_tie = false;
	int best_distance;
	u64 best_namespace = 0;

	if (!hashmap__size(inner))
		return best;

	best_distance = best ? distance_from_cpu(model, best, is_process, time) : INT_MAX;
	hashmap__for_each_key_entry(inner, entry, id) {
		const struct model_thread *thread = entry->pvalue;
		int distance = distance_from_cpu(model, thread, is_process, time);

		if (distance > best_distance)
			continue;
		is_tie = distance == best_distance;
		if (is_tie && thread->pid_namespace != *pid_namespace)
			continue;

		best = thread;
		best_distance = distance;
		best_namespace = thread->pid_namespace;
	}

	if (best && !is_tie)
		*pid_namespace = best_namespace;
	return best;
}
