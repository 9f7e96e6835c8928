// SPDX-License-Identifier: GPL-2.0
/* perf clocks slowest --summary: which causes account for the slow tail of each name. */
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "slowest.h"

static int shortest_first(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* The lower quartile, which an incident leaves alone unless it takes most of the requests. */
static u64 ordinary_ns(const struct pool *pool)
{
	u64 ns[pool->nr];

	for (size_t i = 0; i < pool->nr; i++)
		ns[i] = span__ns(&pool->sample[i]);
	qsort(ns, pool->nr, sizeof(*ns), shortest_first);
	return ns[pool->nr / 4];
}

/* A name with too few requests of its own is held against all of them. */
static struct tail *findnew_tail(struct slowest *slowest, struct tally *index, const char *name)
{
	const struct pool *all = requests__pool(slowest->requests, NULL);
	const struct pool *pool = requests__pool(slowest->requests, name) ?: all;
	struct share *share = tally__add(index, pool, 0, NULL);
	struct tail *tail;

	if (!share || share->count > 1)
		return share ? &slowest->tails[share - index->shares] : NULL;

	tail = array__push(slowest->tails, slowest->nr_tails);
	if (tail)
		*tail = (struct tail) {
			.name = pool->name, .nr_requests = pool->nr_seen,
			.ordinary_ns = ordinary_ns(pool->nr < 4 ? all : pool),
		};
	return tail;
}

static bool is_same_cause(const struct tail_cause *a, const struct tail_cause *b)
{
	const struct cause *x = &a->cause, *y = &b->cause;

	if (x->kind == STEP_UNKNOWN || y->kind == STEP_UNKNOWN)
		return x->kind == y->kind;
	return x->kind == y->kind && x->function == y->function && x->quota == y->quota &&
	       x->thread->pid == y->thread->pid && x->is_own == y->is_own &&
	       a->is_foreign == b->is_foreign;
}

static int add_cause(struct tail *tail, const struct tail_cause *new)
{
	struct tail_cause *sum = tail->causes;

	if (!new->ns)
		return 0;
	while (sum < tail->causes + tail->nr_causes && !is_same_cause(sum, new))
		sum++;
	if (sum == tail->causes + tail->nr_causes) {
		sum = array__push(tail->causes, tail->nr_causes);
		if (!sum)
			return -ENOMEM;
		sum->cause = new->cause;
		sum->is_foreign = new->is_foreign;
	}
	sum->ns += new->ns;
	sum->nr_requests++;
	return 0;
}

/* The time above an ordinary request's goes to the root cause, as far as that reaches. */
static int add_request(struct slowest *slowest, struct tail *tail, const struct kept_span *request)
{
	u64 excess_ns = span__ns(request->span) - tail->ordinary_ns;
	struct tail_cause rest = { .cause.kind = STEP_UNKNOWN }, root;
	struct verdict verdict;
	int err = verdict__make(&verdict, slowest->model, slowest->requests, request, true);

	root = (struct tail_cause) {
		.cause = verdict.cause, .is_foreign = verdict.is_foreign,
		.ns = verdict.may_be_others ? 0 : min(excess_ns, verdict.cause.ns),
	};
	rest.ns = excess_ns - root.ns;
	tail->nr_slow++;
	tail->excess_ns += excess_ns;
	verdict__exit(&verdict);
	return err ?: add_cause(tail, &root) ?: add_cause(tail, &rest);
}

static int largest_cause_first(const void *left, const void *right)
{
	const struct tail_cause *a = left, *b = right;

	return shortest_first(&b->ns, &a->ns);
}

static int largest_tail_first(const void *left, const void *right)
{
	const struct tail *a = left, *b = right;

	return shortest_first(&b->excess_ns, &a->excess_ns);
}

int slowest__sum_up(struct slowest *slowest)
{
	const struct kept_span *kept;
	size_t nr = requests__slowest(slowest->requests, &kept);
	struct tally index = { };
	int err = 0;

	for (size_t i = 0; !err && i < nr; i++) {
		struct tail *tail = findnew_tail(slowest, &index, kept[i].span->name);
		bool is_slow = tail && span__ns(kept[i].span) / 2 > tail->ordinary_ns;

		err = !tail ? -ENOMEM : is_slow ? add_request(slowest, tail, &kept[i]) : 0;
		slowest->tail_is_cut = is_slow && nr < slowest->nr_requests;
	}
	tally__exit(&index);
	if (err || !slowest->nr_tails)
		return err;

	qsort(slowest->tails, slowest->nr_tails, sizeof(*slowest->tails), largest_tail_first);
	while (slowest->nr_tails && !slowest->tails[slowest->nr_tails - 1].nr_slow)
		slowest->nr_tails--;
	for (struct tail *tail = slowest->tails; tail < slowest->tails + slowest->nr_tails; tail++)
		qsort(tail->causes, tail->nr_causes, sizeof(*tail->causes), largest_cause_first);
	return 0;
}
