// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <clocks/array.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "slowest.h"

/* With fewer requests, none is ordinary. */
#define MIN_SAMPLE_SIZE	4
/* Without a log, a shorter wait is no stall. So many waits are looked at, longest first. */
#define MIN_STALL_NS	NSEC_PER_MSEC
#define MAX_WAITS	512
/* A request is held against the stalls of so many findings. */
#define MAX_STALLS	64

struct slowest *slowest__new(struct model *model, const struct requests *requests,
			     struct slowest_options options)
{
	struct slowest *slowest = malloc(sizeof(*slowest));

	if (slowest)
		*slowest = (struct slowest) {
			.model = model, .requests = requests, .options = options,
		};
	return slowest;
}

static void forget(struct slowest *slowest)
{
	for (size_t i = 0; i < slowest->nr_findings; i++)
		verdict__exit(&slowest->findings[i].verdict);
	for (size_t i = 0; i < slowest->nr_tails; i++)
		free(slowest->tails[i].causes);
	free(slowest->findings);
	free(slowest->tails);
	profile__exit(&slowest->ordinary);
	requests__delete(slowest->waits);
	*slowest = (struct slowest) {
		.model = slowest->model, .requests = slowest->requests, .options = slowest->options,
	};
}

void slowest__delete(struct slowest *slowest)
{
	if (slowest)
		forget(slowest);
	free(slowest);
}

/* The stall behind a request. It takes few stacks, so looking at many costs little. */
static int sketch(struct cause *stall, struct model *model, const struct kept_span *request)
{
	const struct owner *owner = &request->owner;
	struct path path = { .model = model };
	int err = 0;

	if (owner->thread && span__can_be_judged(request->span))
		err = path__walk(&path, owner->thread, owner->start, owner->end);
	err = err ?: cause__sketch(stall, &path);
	if (2 * stall->ns < span__ns(request->span))
		stall->kind = STEP_UNKNOWN;
	path__exit(&path);
	return err;
}

/* One thread did the same thing at the same time. A span and a part of it are two answers. */
static bool is_same_stall(const struct cause *a, const struct kept_span *a_request,
			  const struct cause *b, const struct kept_span *b_request)
{
	s64 shared_ns = min(a->end, b->end) - max(a->start, b->start);

	return a->kind != STEP_UNKNOWN && a->kind == b->kind && a->thread == b->thread &&
	       2 * shared_ns > b->end - b->start &&
	       (a_request->owner.thread != b_request->owner.thread || !a_request->span->source ||
		kept_span__is_separate(a_request, b_request));
}

/* A thread that waits for work, for a timer or for the outside is only idle. */
static bool is_idle(const struct verdict *verdict)
{
	const struct cause *cause = &verdict->cause;

	return !(cause->rule && cause->rule->is_lock) && cause->kind != STEP_RUNNING &&
	       cause->kind != STEP_RUNNABLE && cause->kind != STEP_DISK;
}

static int add_finding(struct slowest *slowest, const struct kept_span *request)
{
	struct finding *finding = array__push(slowest->findings, slowest->nr_findings);
	int err;

	if (!finding)
		return -ENOMEM;

	err = verdict__make(&finding->verdict, slowest->model, slowest->requests, request,
			    !slowest->options.has_no_chain);
	if (!slowest->requests && is_idle(&finding->verdict)) {
		verdict__exit(&finding->verdict);
		slowest->nr_findings--;
	}
	return err;
}

static bool meets_a_stall(const struct cause *stalls, size_t nr, const struct span *span)
{
	for (size_t i = 0; i < nr; i++) {
		if (stalls[i].kind != STEP_UNKNOWN && span->start < stalls[i].end &&
		    span->end > stalls[i].start)
			return true;
	}
	return false;
}

static int find_stalls(struct slowest *slowest, const struct kept_span *kept, size_t nr_kept)
{
	struct cause *stalls = calloc(MAX_STALLS + 1, sizeof(*stalls));
	int err = stalls ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < nr_kept; i++) {
		size_t nr = slowest->options.lists_each ? 0 : min_t(size_t, slowest->nr_findings,
								    MAX_STALLS), same = 0;
		bool is_full = slowest->nr_findings == slowest->options.nr_wanted;

		if (is_full && !meets_a_stall(stalls, nr, kept[i].span))
			continue;

		if (!slowest->options.lists_each)
			err = sketch(&stalls[nr], slowest->model, &kept[i]);
		while (same < nr &&
		       !is_same_stall(&stalls[same], slowest->findings[same].verdict.request,
				      &stalls[nr], &kept[i]))
			same++;
		if (same < nr)
			slowest->findings[same].nr_held_up++;
		else if (!is_full)
			err = err ?: add_finding(slowest, &kept[i]);
	}
	free(stalls);
	return err;
}

/* Add the waits of @thread as if they were requests. A wait for a CPU goes with the one before. */
static int add_waits(struct slowest *slowest, const struct model_thread *thread)
{
	for_each_slice(slice, thread, slowest->options.first, slowest->options.last) {
		struct span span = {
			.start = slice->start, .has_duration = true, .text = "",
			.ids = { thread->pid, thread->tid },
		};

		if (slice->state != STATE_BLOCKED && slice->state != STATE_RUNNABLE)
			continue;
		slice += slice->state == STATE_BLOCKED && slice[1].state == STATE_RUNNABLE;
		span.start = max(span.start, slowest->options.first);
		span.end = min(slice__end(slice), slowest->options.last);
		span.stamp.value = span.end;
		if (span__ns(&span) >= MIN_STALL_NS && requests__add(slowest->waits, &span, true))
			return -ENOMEM;
	}
	return 0;
}

static int explain_waits(struct slowest *slowest)
{
	struct model *model = slowest->model;
	const struct kept_span *kept;
	size_t nr;

	slowest->waits = requests__new(0);
	if (!slowest->waits)
		return -ENOMEM;
	for (size_t i = 0; i < model->nr_threads; i++) {
		if (!model->threads[i]->is_outsider && add_waits(slowest, model->threads[i]))
			return -ENOMEM;
	}
	if (requests__finish(slowest->waits, model))
		return -ENOMEM;

	nr = requests__slowest(slowest->waits, &kept);
	return find_stalls(slowest, kept, min(nr, MAX_WAITS + slowest->options.nr_wanted));
}

/* Spans of other names are other work, so compare the slowest with its like where it has some. */
static const struct pool *choose_pool(const struct slowest *slowest)
{
	for (size_t i = 0; i < slowest->nr_findings; i++) {
		const char *name = slowest->findings[i].verdict.request->span->name;
		const struct pool *pool = name ? requests__pool(slowest->requests, name) : NULL;

		if (pool && pool->nr >= MIN_SAMPLE_SIZE)
			return pool;
	}
	return requests__pool(slowest->requests, NULL);
}

static int shortest_first(const void *left, const void *right)
{
	u64 a = span__ns(*(struct span * const *)left), b = span__ns(*(struct span * const *)right);

	return (a > b) - (a < b);
}

/* Leave out those that were in flight with a far slower request, if enough remain. */
static size_t leave_out_incident(const struct slowest *slowest, const struct span **spans,
				 size_t nr)
{
	const struct span *outside[nr + 1];
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++) {
		bool is_inside = false;

		for (size_t j = 0; j < min_t(size_t, slowest->nr_findings, MAX_STALLS); j++) {
			const struct span *slow = slowest->findings[j].verdict.request->span;

			is_inside |= span__ns(slow) / 4 > span__ns(spans[nr / 10]) &&
				     spans[i]->start < slow->end && spans[i]->end > slow->start;
		}
		if (!is_inside)
			outside[kept++] = spans[i];
	}
	if (kept < MIN_SAMPLE_SIZE)
		return nr;
	memcpy(spans, outside, kept * sizeof(*spans));
	return kept;
}

/* Only those count whose thread is known throughout. */
static int add_ordinary(struct slowest *slowest, const struct span *span, size_t *nr_coarse)
{
	u64 ns[STATE_NR] = { };
	struct owner owner;
	int err = owner__find(&owner, slowest->model, span);

	if (owner.thread && span->is_global) {
		owner.start = owner.thread->first_seen;
		owner.end = owner.thread->last_seen;
	}
	owner__split(&owner, ns);
	if (err || !owner.thread || ns[STATE_UNKNOWN])
		return err;

	slowest->nr_ordinary++;
	*nr_coarse += span__is_coarse(span);
	return profile__add(&slowest->ordinary, slowest->model, owner.thread, owner.start,
			    owner.end);
}

/*
 * A log may have only slow requests. If most were in flight with the slowest, and not far
 * shorter, they are its fellow victims and nothing ordinary.
 */
static size_t leave_out_victims(const struct slowest *slowest, const struct span **spans, size_t nr)
{
	const struct span *slow = slowest->nr_findings ? slowest->findings->verdict.request->span :
							 NULL;
	const struct span *others[nr + 1];
	size_t kept = 0;

	for (size_t i = 0; slow && i < nr; i++) {
		if (span__ns(spans[i]) < span__ns(slow) / 4 || spans[i]->start >= slow->end ||
		    spans[i]->end <= slow->start)
			others[kept++] = spans[i];
	}
	if (!slow || 2 * kept >= nr)
		return nr;
	memcpy(spans, others, kept * sizeof(*spans));
	return kept;
}

static int profile_ordinary(struct slowest *slowest, const struct pool *pool)
{
	const struct span *spans[pool->nr + 1];
	size_t nr = pool->nr, nr_coarse = 0;
	int err = 0;

	for (size_t i = 0; i < nr; i++)
		spans[i] = &pool->sample[i];
	qsort(spans, nr, sizeof(*spans), shortest_first);
	nr = leave_out_incident(slowest, spans, leave_out_victims(slowest, spans, nr));

	for (size_t i = (nr + 2) / 4; !err && nr >= MIN_SAMPLE_SIZE && i < nr - (nr + 2) / 4; i++)
		err = add_ordinary(slowest, spans[i], &nr_coarse);

	slowest->ordinary_name = pool->name;
	if (nr_coarse > slowest->nr_ordinary / 2)
		slowest->notes |= BIT(NOTE_ORDINARY_COARSE);
	if (!slowest->nr_ordinary && slowest->model->has_switches)
		slowest->notes |= BIT(nr >= MIN_SAMPLE_SIZE && slowest->model->has_sums ?
				      NOTE_ORDINARY_SUMMED : NOTE_NO_ORDINARY);
	return err ?: profile__finish(&slowest->ordinary, slowest->model);
}

void slowest__compare(const struct slowest *slowest, struct finding *finding)
{
	const struct pool *pool = requests__pool(slowest->requests, slowest->ordinary_name);
	struct verdict *verdict = &finding->verdict;
	const char *name = verdict->request->span->name;

	if (pool->name && (!name || requests__pool(slowest->requests, name) != pool)) {
		verdict->notes |= BIT(NOTE_OTHER_NAME);
		return;
	}

	finding->has_ordinary = slowest->nr_ordinary;
	if (slowest->nr_ordinary && verdict->state == STATE_RUNNABLE)
		finding->ordinary_ns = slowest__ordinary_ns(slowest, STATE_RUNNABLE);
	else if (slowest->nr_ordinary && verdict->function)
		finding->ordinary_ns = profile__function_ns(&slowest->ordinary, verdict->state,
							    verdict->function) /
				       slowest->nr_ordinary;
}

static int explain_requests(struct slowest *slowest)
{
	const struct kept_span *kept;
	size_t nr = requests__slowest(slowest->requests, &kept);
	int err = find_stalls(slowest, kept, nr);

	if (err)
		return err;

	err = profile_ordinary(slowest, choose_pool(slowest));
	for (size_t i = 0; i < slowest->nr_findings; i++)
		slowest__compare(slowest, &slowest->findings[i]);
	return err;
}

int slowest__analyse(void *data)
{
	struct slowest *slowest = data;

	forget(slowest);
	slowest->notes = model__notes(slowest->model);
	if (!slowest->requests)
		return explain_waits(slowest);
	slowest->nr_requests = requests__pool(slowest->requests, NULL)->nr_seen;
	return slowest->options.sums_up ? slowest__sum_up(slowest) : explain_requests(slowest);
}
