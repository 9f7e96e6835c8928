// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "timeline-explain.h"

/*
 * Where N requests queue for one lock, each path goes through N threads, so the work and the
 * output would grow with the square of N. Beyond the slowest spans, the steps and samples of all
 * paths are kept in proportion to the pieces and samples of the timeline.
 */
#define MIN_EXPLAINED	100
#define MIN_WORK	250000
#define WORK_PER_ITEM	16

/*
 * The longest requests are judged among the neighbours that perf clocks slowest keeps, so that
 * both say the same. It lists no shorter one, and those are judged among all that are shown.
 */
static const struct requests *neighbours_of(const struct timeline *timeline,
					    const struct span *span)
{
	const struct kept_span *kept;
	size_t nr = requests__slowest(timeline->longest, &kept);

	return nr && span__ns(span) < span__ns(kept[nr - 1].span) ? timeline->requests :
								    timeline->longest;
}

static int explain(struct explanation *explanation, const struct timeline *timeline,
		   const struct kept_span *request)
{
	struct verdict *verdict = &explanation->finding.verdict;
	const struct foreign_work *foreign = &verdict->foreign;
	const struct owner *owner = &request->owner;
	struct path *path = &explanation->path.path;
	int err = verdict__make(verdict, timeline->model, neighbours_of(timeline, request->span),
				request, true);

	slowest__compare(timeline->slowest, &explanation->finding);
	if (err || !owner->thread || !span__can_be_judged(request->span))
		return err;

	/* The verdict follows a goroutine from thread to thread, but a path does not. */
	explanation->is_shared = verdict->may_be_others || (stack__is_go(verdict->cause.stack) &&
							    request->span->role == MARKER_NONE);

	/* The verdict rests on the same walks: on the middle one, or on the other two. */
	return path__walk(path, owner->thread, foreign->end, owner->end) ?:
	       path__walk(path, owner->thread, foreign->start, foreign->end) ?:
	       path__walk(path, owner->thread, owner->start, foreign->start);
}

/* For each of the @nr @requests, whether a lane has it. Free that. NULL: out of memory. */
static bool *find_shown(const struct timeline *timeline, const struct kept_span *requests,
			size_t nr)
{
	bool *is_shown = calloc(nr + 1, sizeof(*is_shown));

	for (size_t i = 0; is_shown && i < timeline->nr_lanes; i++) {
		const struct lane *lane = &timeline->lanes[i];

		for (size_t j = 0; j < lane->nr_entries; j++) {
			if (lane->entries[j].request)
				is_shown[lane->entries[j].request - requests] = true;
		}
	}
	return is_shown;
}

static u64 most_work(const struct timeline *timeline)
{
	u64 nr_items = 0;

	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		const struct lane *lane = &timeline->lanes[i];

		nr_items += lane->nr_entries + lane->nr_sums;
		for (size_t j = 0; j < lane->nr_pieces; j++)
			nr_items += 1 + lane->pieces[j].nr_samples;
	}
	return MIN_WORK + WORK_PER_ITEM * nr_items;
}

int timeline__explain(struct timeline *timeline,
		      int (*visit)(void *context, struct explanation *explanation), void *context)
{
	const struct kept_span *requests;
	size_t nr = requests__slowest(timeline->requests, &requests), nr_done = 0;
	bool *is_shown = find_shown(timeline, requests, nr);
	int err = is_shown ? 0 : -ENOMEM;
	u64 work = 0, limit = most_work(timeline);

	for (size_t rank = 0; !err && rank < nr; rank++) {
		struct explanation one = { rank, .path.path.model = timeline->model };

		if (!is_shown[rank])
			continue;
		if (nr_done++ >= MIN_EXPLAINED && work > limit) {
			timeline__note(timeline,
				       "The spans overlap so much that only the slowest have a cause and a critical path. Show less with --time, --pid or --tid.");
			break;
		}

		err = explain(&one, timeline, &requests[rank]);
		work += one.path.path.nr_steps +
			one.finding.verdict.profile.stacks[STATE_RUNNING].count;
		err = err ?: visit(context, &one);
		verdict__exit(&one.finding.verdict);
		flame_path__exit(&one.path);
	}
	free(is_shown);
	return err;
}

int explanation__fill_flame(struct explanation *explanation, struct flame *flame)
{
	const struct verdict *verdict = &explanation->finding.verdict;
	const struct foreign_work *work = &verdict->foreign;
	const struct owner *owner = &verdict->request->owner;
	struct flame_path *path = &explanation->path;
	struct flame_key own = { }, foreign = { };

	if (work->start < work->end)
		foreign.node = flame__node(flame, NULL, work->is_queue ?
					   "[queued behind other work]" :
					   "[held up by another request]");
	flame__add_path(flame, own, path, owner->thread, owner->start, work->start);
	flame__add_path(flame, foreign, path, owner->thread, work->start, work->end);
	flame__add_path(flame, own, path, owner->thread, work->end, owner->end);
	return flame__finish(flame);
}

/* Is it the share of a summed slice that went to the thread which ended its waits? */
static bool is_lent(const struct step *step, const struct path *path)
{
	return step->summed_end && step->hop &&
	       model_thread__slice(path->hops[step->hop].thread, step->start)->sum;
}

static bool are_alike(const struct step *a, const struct step *b, const struct path *path)
{
	if (a->thread != b->thread || !a->summed_end != !b->summed_end)
		return false;
	return a->summed_end ? is_lent(a, path) == is_lent(b, path) :
			       (a->kind == STEP_UNKNOWN) == (b->kind == STEP_UNKNOWN);
}

const struct path *explanation__join_steps(struct explanation *explanation)
{
	struct path *path = &explanation->path.path;
	struct step *last = path->steps;

	if (!path->nr_steps)
		return path;

	qsort(path->steps, path->nr_steps, sizeof(*path->steps), earliest_first);
	for (const struct step *step = last + 1; step < path->steps + path->nr_steps; step++) {
		if (!are_alike(last, step, path))
			*++last = *step;
		last->end = step->end;
		last->summed_end = step->summed_end;
		last->hop = step->hop;
	}
	path->nr_steps = last - path->steps + 1;
	return path;
}

enum handover step__handover(const struct step *step, const struct path *path)
{
	const struct slice *wait = path->hops[step->hop].wait;
	const struct step *next = step + 1;

	if (next == path->steps + path->nr_steps || next->thread == step->thread ||
	    step->summed_end > step->end || is_lent(next, path))
		return HANDOVER_NONE;
	if (wait && slice__end(wait) == step->end && wait->wake->waker == step->thread)
		return HANDOVER_WAKE;
	return is_lent(step, path) ? HANDOVER_NONE : HANDOVER_WAIT;
}
