// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "requests.h"

#define SAMPLE_SIZE	256
#define MAX_NAMES	4096

/* The root is the shortest of those that are kept. */
struct heap {
	struct kept_span *at;
	size_t nr;
};

struct requests {
	size_t capacity;
	/* By whether they are chosen. */
	struct heap heaps[2];
	/* Those that have an owner, by thread and then by end. */
	const struct kept_span **by_thread;
	size_t nr_owned;

	struct names *names;
	struct pool all;
	/* By the number of the name. */
	struct pool *pools;
	size_t nr_pools;
	unsigned short seed[3];
};

struct requests *requests__new(size_t nr_wanted)
{
	struct requests *requests = malloc(sizeof(*requests));

	if (!requests)
		return NULL;

	/* The seed is fixed, so that the same input gives the same answer. */
	*requests = (struct requests) {
		.capacity = max_t(size_t, nr_wanted, REQUESTS_KEPT), .names = names__new(),
		.seed = { 1, 2, 3 },
	};
	if (requests->names)
		return requests;
	free(requests);
	return NULL;
}

void requests__delete(struct requests *requests)
{
	if (!requests)
		return;

	for (struct heap *heap = requests->heaps; heap < requests->heaps + 2; heap++) {
		for (size_t i = 0; i < heap->nr; i++)
			free(heap->at[i].span);
		free(heap->at);
	}
	for (size_t i = 0; i < requests->nr_pools; i++)
		free(requests->pools[i].sample);
	free(requests->pools);
	free(requests->all.sample);
	free(requests->by_thread);
	names__delete(requests->names);
	free(requests);
}

static int compare(const struct span *a, const struct span *b)
{
	if (span__ns(a) != span__ns(b))
		return span__ns(a) > span__ns(b) ? -1 : 1;
	return (a->end > b->end) - (a->end < b->end);
}

static int slowest_first(const void *left, const void *right)
{
	return compare(*(struct span * const *)left, *(struct span * const *)right);
}

static int keep_if_long(struct heap *heap, size_t capacity, const struct span *span)
{
	struct span *copy;
	size_t i = 0;

	if (heap->nr == capacity && compare(span, heap->at->span) >= 0)
		return 0;

	copy = span__copy(span);
	if (copy && heap->nr == capacity) {
		free(heap->at->span);
		for (size_t child = 1; child < heap->nr; i = child, child = 2 * i + 1) {
			child += child + 1 < heap->nr &&
				 slowest_first(&heap->at[child + 1], &heap->at[child]) > 0;
			if (compare(heap->at[child].span, copy) <= 0)
				break;
			heap->at[i].span = heap->at[child].span;
		}
	} else if (copy && array__push(heap->at, heap->nr)) {
		for (i = heap->nr - 1; i && compare(copy, heap->at[(i - 1) / 2].span) > 0;
		     i = (i - 1) / 2)
			heap->at[i].span = heap->at[(i - 1) / 2].span;
	} else {
		free(copy);
		return -ENOMEM;
	}
	heap->at[i].span = copy;
	return 0;
}

/* Reservoir sampling. */
static int add_to_pool(struct pool *pool, const struct span *span, unsigned short seed[3])
{
	u64 slot = pool->nr;

	pool->nr_seen++;
	if (slot == SAMPLE_SIZE)
		slot = ((u64)nrand48(seed) << 31 | nrand48(seed)) % pool->nr_seen;
	else if (!array__push(pool->sample, pool->nr))
		return -ENOMEM;

	if (slot < SAMPLE_SIZE) {
		pool->sample[slot] = *span;
		pool->sample[slot].text = NULL;
		pool->sample[slot].name = NULL;
	}
	return 0;
}

int requests__add(struct requests *requests, const struct span *span, bool is_chosen)
{
	int err = keep_if_long(&requests->heaps[is_chosen], requests->capacity, span);
	const char *name;

	if (err || !is_chosen)
		return err;

	name = span->name ? names__find(requests->names, span->name) : NULL;
	if (span->name && !name && requests->nr_pools < MAX_NAMES) {
		name = names__add(requests->names, span->name, strlen(span->name));
		if (!name || !array__push(requests->pools, requests->nr_pools))
			return -ENOMEM;
		requests->pools[name__number(name)].name = name;
	}
	if (name)
		err = add_to_pool(&requests->pools[name__number(name)], span, requests->seed);
	return err ?: add_to_pool(&requests->all, span, requests->seed);
}

static int by_thread_and_end(const void *left, const void *right)
{
	const struct owner *a = &(*(struct kept_span * const *)left)->owner;
	const struct owner *b = &(*(struct kept_span * const *)right)->owner;

	if (a->thread != b->thread)
		return (uintptr_t)a->thread < (uintptr_t)b->thread ? -1 : 1;
	return earliest_first(&a->end, &b->end);
}

int requests__finish(struct requests *requests, struct model *model)
{
	char subject[SPAN_SUBJECT_MAX];

	for (int is_chosen = 0; is_chosen < 2; is_chosen++) {
		struct heap *heap = &requests->heaps[is_chosen];

		if (heap->nr)
			qsort(heap->at, heap->nr, sizeof(*heap->at), slowest_first);
		for (struct kept_span *kept = heap->at; kept < heap->at + heap->nr; kept++) {
			kept->is_http = span__subject(kept->span, subject) == SUBJECT_HTTP;
			if (owner__find(&kept->owner, model, kept->span))
				return -ENOMEM;
			if (!kept->owner.thread || kept->span->is_global)
				continue;
			if (!array__push(requests->by_thread, requests->nr_owned))
				return -ENOMEM;
			requests->by_thread[requests->nr_owned - 1] = kept;
		}
	}
	if (requests->nr_owned)
		qsort(requests->by_thread, requests->nr_owned, sizeof(void *), by_thread_and_end);
	return 0;
}

size_t requests__slowest(const struct requests *requests, const struct kept_span **kept)
{
	*kept = requests->heaps[true].at;
	return requests->heaps[true].nr;
}

const struct pool *requests__pool(const struct requests *requests, const char *name)
{
	if (!name)
		return &requests->all;
	name = names__find(requests->names, name);
	return name ? &requests->pools[name__number(name)] : NULL;
}

/* The index of the first span of @thread that ends after @time. */
static size_t first_ending_after(const struct requests *requests, const struct model_thread *thread,
				 s64 time)
{
	const struct kept_span key = { .owner = { .thread = thread, .end = time } }, *wanted = &key;
	size_t low = 0, high = requests->nr_owned;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_thread_and_end(&requests->by_thread[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool may_have_polled(const struct model_thread *thread, s64 start, s64 end)
{
	for_each_slice(slice, thread, start, end) {
		if (slice->wait == WAIT_EVENTS || slice->state == STATE_UNKNOWN)
			return true;
	}
	return false;
}

bool kept_span__is_separate(const struct kept_span *a, const struct kept_span *b)
{
	if (*a->span->ids.trace && *b->span->ids.trace)
		return strcmp(a->span->ids.trace, b->span->ids.trace);
	return a->span->role == MARKER_NONE && b->span->role == MARKER_NONE && a->is_http &&
	       b->is_http;
}

/*
 * Only a wait that is longer than the whole request cannot be its own. A shorter one may just
 * seem to begin too early, if the thread was held up between reading the duration and the stamp.
 * The moment that an idle worker takes to be woken is no queue.
 */
static struct foreign_work earlier_wait(const struct owner *owner)
{
	const struct slice *slice = model_thread__slice(owner->thread, owner->start);
	struct foreign_work work = { .start = owner->start, .end = owner->start };
	u64 length_ns = clock_bound__add(owner->end - owner->start, owner->bound);

	if (slice->state == STATE_BLOCKED && slice->stack_ref && slice->wait != WAIT_EVENTS &&
	    slice__end(slice) <= owner->end &&
	    (u64)(slice__end(slice) - owner->start) > length_ns / 10 &&
	    (u64)(slice__end(slice) - slice->start) > length_ns) {
		work.end = slice__end(slice);
		work.is_queue = true;
	}
	return work;
}

struct foreign_work requests__foreign_work(const struct requests *requests,
					   const struct kept_span *request)
{
	const struct owner *ours = &request->owner;
	struct foreign_work work = earlier_wait(ours);
	bool is_loop = ours->thread->is_event_loop;
	s64 queue_end = ours->start, longest_ns = 0;

	for (size_t i = first_ending_after(requests, ours->thread, ours->start);
	     i < requests->nr_owned; i++) {
		const struct kept_span *other = requests->by_thread[i];
		const struct owner *theirs = &other->owner;
		u64 bound = clock_bound__add(ours->bound, theirs->bound);
		bool began_earlier = theirs->start < time_before(ours->start, bound);

		if (theirs->thread != ours->thread || theirs->end > ours->end)
			break;
		if (other == request || theirs->end <= time_after(ours->start, bound) ||
		    (!kept_span__is_separate(request, other) &&
		     (!began_earlier || theirs->end >= time_before(ours->end, bound) ||
		      request->span->role != MARKER_NONE)))
			continue;

		if (!is_loop && began_earlier) {
			/* A thread that serves one request at a time starts ours after that one. */
			if (theirs->end - queue_end > longest_ns)
				work.span = other->span;
			longest_ns = max(longest_ns, theirs->end - queue_end);
			queue_end = theirs->end;
			work.end = max(work.end, queue_end);
			work.is_queue = true;
		} else if (is_loop &&
			   may_have_polled(ours->thread, time_after(theirs->start, bound),
					   time_before(theirs->end, bound))) {
			work.may_be_shared |= began_earlier;
		} else if (is_loop && theirs->end - max(theirs->start, ours->start) > longest_ns &&
			   (began_earlier || theirs->start > time_after(ours->start, bound))) {
			/* A request that never went back to the loop had the thread to itself. */
			work.start = max(theirs->start, ours->start);
			work.end = theirs->end;
			work.span = other->span;
			work.is_queue = false;
			longest_ns = work.end - work.start;
		}
	}
	return work;
}
