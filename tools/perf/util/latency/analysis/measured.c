// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "measured.h"
#include "owner.h"

/* A span of a busy thread ends inside sums. If that leaves little unknown, it is like the rest. */
static void share_out_ends(u64 ns[STATE_NR], u64 all_ns)
{
	if (!ns[STATE_UNKNOWN] || ns[STATE_UNKNOWN] > all_ns / 20)
		return;

	for (int state = 0; state < STATE_UNKNOWN; state++)
		ns[state] += (double)ns[state] * ns[STATE_UNKNOWN] / (all_ns - ns[STATE_UNKNOWN]);
	ns[STATE_UNKNOWN] = 0;
}

int measured__add(struct measured *measured, struct model *model, const struct span *span, u32 name)
{
	struct measurement *new = array__push(measured->at, measured->nr);
	struct owner owner = { .start = span->start, .end = span->end };
	u64 ns[STATE_NR] = { };

	if (!new || (model && !span->is_global && owner__find(&owner, model, span)))
		return -ENOMEM;

	owner__split(&owner, ns);
	if (owner.thread && owner.thread->nr_sums)
		share_out_ends(ns, owner.end - owner.start);
	*new = (struct measurement) {
		.start = owner.start, .end = owner.end,
		.blocked_ns = ns[STATE_BLOCKED], .runnable_ns = ns[STATE_RUNNABLE],
		.thread = owner.thread, .resolution_ns = span->resolution_ns, .name = name,
		.is_global = span->is_global, .is_coarse = span->bound > span__ns(span),
		.is_split = owner.thread && model->has_switches && !ns[STATE_UNKNOWN], .batch = -1,
	};
	return 0;
}

static int by_time(const struct measurement *a, const struct measurement *b)
{
	return earliest_first(&a->start, &b->start) ?: earliest_first(&b->end, &a->end);
}

static int by_name(const void *left, const void *right)
{
	const struct measurement *a = left, *b = right;

	return (a->name > b->name) - (a->name < b->name) ?: by_time(a, b);
}

static int by_thread(const void *left, const void *right)
{
	const struct measurement *a = left, *b = right;

	if (a->thread != b->thread)
		return (uintptr_t)a->thread < (uintptr_t)b->thread ? -1 : 1;
	return by_time(a, b);
}

void measured__sort_by_name(struct measured *measured)
{
	qsort(measured->at, measured->nr, sizeof(*measured->at), by_name);
}

void measured__sort_by_thread(struct measured *measured)
{
	qsort(measured->at, measured->nr, sizeof(*measured->at), by_thread);
}

void measured__next_group(const struct measured *all, u32 name, struct measured *group)
{
	group->at = group->at ? group->at + group->nr : all->at;
	group->nr = 0;
	while (group->at + group->nr < all->at + all->nr && group->at[group->nr].name == name)
		group->nr++;
}

static u64 percentile(const s64 *sorted, u64 nr, int percent)
{
	return sorted[DIV_ROUND_UP(nr * percent, 100) - 1];
}

int span_summary__of(struct span_summary *summary, const struct measured *groups, int nr_groups)
{
	u64 nr = 0;
	s64 *ns;

	*summary = (struct span_summary) { };
	for (int i = 0; i < nr_groups; i++)
		summary->nr += groups[i].nr;
	if (!summary->nr)
		return 0;

	ns = calloc(summary->nr, sizeof(*ns));
	if (!ns)
		return -ENOMEM;
	for (int i = 0; i < nr_groups; i++) {
		for (size_t j = 0; j < groups[i].nr; j++) {
			ns[nr] = measurement__ns(&groups[i].at[j]);
			summary->total_ns = clock_bound__add(summary->total_ns, ns[nr++]);
		}
	}

	qsort(ns, nr, sizeof(*ns), earliest_first);
	summary->median_ns = percentile(ns, nr, 50);
	summary->p99_ns = percentile(ns, nr, 99);
	summary->max_ns = ns[nr - 1];
	free(ns);
	return 0;
}

static int most_time_first(const void *left, const void *right)
{
	const struct span_summary *a = left, *b = right;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

struct span_summary *measured__summarise(const struct measured *measured, const struct names *names)
{
	struct span_summary *summaries = calloc(names__nr(names), sizeof(*summaries));
	struct measured group = { };

	for (size_t i = 0; summaries && i < names__nr(names); i++) {
		measured__next_group(measured, i, &group);
		if (span_summary__of(&summaries[i], &group, 1)) {
			free(summaries);
			return NULL;
		}
		summaries[i].name = names__at(names, i);
	}
	if (summaries)
		qsort(summaries, names__nr(names), sizeof(*summaries), most_time_first);
	return summaries;
}
