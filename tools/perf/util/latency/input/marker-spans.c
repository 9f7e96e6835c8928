// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/hashmap.h"
#include "marker-merge.h"
#include "marker-spans.h"

/* The begins of one name on one thread that wait for an end. Global ones have a tid of 0. */
struct open_spans {
	u64 pid_namespace;
	s32 tid;
	const char *name;
	size_t len;
	struct marker *begins;
	size_t nr, most;
};

struct marker_spans {
	const struct event_log *log;
	struct marker_merge *merge;
	/* A set of struct open_spans. */
	struct hashmap by_name;
	/* Begins that have no end. They are returned after all other events. */
	struct leftover {
		struct marker span;
		const struct open_spans *open;
	} *leftovers;
	size_t nr_leftovers, nr_returned;
	u64 nr_without_begin;
	bool has_ended;
};

static size_t open_spans__hash(long key, void *context __maybe_unused)
{
	const struct open_spans *open = (const void *)key;

	return str_hash(open->name) * 31 + open->tid;
}

static bool open_spans__equal(long left, long right, void *context __maybe_unused)
{
	const struct open_spans *a = (const void *)left, *b = (const void *)right;

	return a->tid == b->tid && a->pid_namespace == b->pid_namespace &&
	       !strcmp(a->name, b->name);
}

/* Returns NULL if out of memory. */
static struct open_spans *open_spans_of(struct marker_spans *spans, const struct marker *marker)
{
	bool is_global = marker->kind & PERF_MARKER_GLOBAL;
	struct marker_name *name = marker->name;
	struct open_spans *open = name->priv[is_global], key;

	if (open)
		return open;

	key = (struct open_spans) {
		.pid_namespace	= is_global ? 0 : marker->block->pid_namespace,
		.tid		= is_global ? 0 : marker->block->tid,
		.name		= name->text,
		.len		= name->len,
	};
	if (!hashmap__find(&spans->by_name, &key, &open)) {
		open = memdup(&key, sizeof(key));
		if (!open || hashmap__add(&spans->by_name, open, open)) {
			free(open);
			return NULL;
		}
	}
	name->priv[is_global] = open;
	return open;
}

static int push(struct open_spans *open, const struct marker *span)
{
	if (open->nr == open->most && !array__push(open->begins, open->most))
		return -ENOMEM;
	open->begins[open->nr++] = *span;
	return 0;
}

/* No end will come for the begins of @open. */
static int abandon(struct marker_spans *spans, struct open_spans *open)
{
	while (open->nr) {
		struct leftover *leftover = array__push(spans->leftovers, spans->nr_leftovers);

		if (!leftover)
			return -ENOMEM;
		*leftover = (struct leftover) { open->begins[--open->nr], open };
	}
	return 0;
}

static void describe(const struct marker_spans *spans, struct span *span, enum marker_role role,
		     const struct marker *at, const char *name, size_t len, bool is_global)
{
	bool has_ids = !is_global && !at->block->pid_namespace;

	*span = (struct span) {
		.start = at->time.value, .end = at->time.value, .bound = at->time.bound,
		.stamp = at->time, .is_global = is_global, .role = role,
		.ids.pid = has_ids ? at->block->pid : is_global ? -1 : at->block->outer_pid ?: -1,
		.ids.tid = has_ids ? at->block->tid : -1,
		.source = spans->log->path, .line = at->number,
		.text = name, .text_len = len, .name = name,
	};
}

static void add_begin(struct span *span, const struct marker *begin)
{
	/* Where the perf clock is unstable, the end can come out before the begin. */
	span->start = min(begin->time.value, span->end);
	span->bound = max(span->bound,
			  clock_bound__add(begin->time.bound, begin->time.value - span->start));
	span->has_duration = true;
	span->resolution_ns = 1;
}

/* Returns 1 if @marker makes a span or an instant, else 0 or -ENOMEM. */
static int take(struct marker_spans *spans, const struct marker *marker, struct span *span)
{
	const struct marker_name *name = marker->name;
	bool is_global = marker->kind & PERF_MARKER_GLOBAL;
	unsigned int kind = marker->kind & MARKER_KIND_MASK;
	struct open_spans *open = NULL;
	struct marker *begin;

	if (kind != PERF_MARKER_INSTANT) {
		open = open_spans_of(spans, marker);
		if (!open)
			return -ENOMEM;
	}

	if (kind == PERF_MARKER_BEGIN && push(open, marker))
		return -ENOMEM;
	if (kind == PERF_MARKER_BEGIN && !spans->log->wants_begins)
		return 0;

	describe(spans, span, kind == PERF_MARKER_BEGIN ? MARKER_BEGIN :
			      kind == PERF_MARKER_END ? MARKER_END : MARKER_INSTANT,
		 marker, name->text, name->len, is_global);
	if (kind != PERF_MARKER_END)
		return 1;

	/* With markers missing in between, this may be the end of a later begin. */
	begin = open->nr ? &open->begins[open->nr - 1] : NULL;
	if (begin && begin->number >= max(*begin->gap, *marker->gap)) {
		add_begin(span, begin);
		open->nr--;
		return 1;
	}
	spans->nr_without_begin++;
	return abandon(spans, open) ?: 1;
}

static int by_number(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static int abandon_all(struct marker_spans *spans)
{
	struct hashmap *by_name = &spans->by_name;
	struct hashmap_entry *entry;
	size_t bucket;

	spans->has_ended = true;
	hashmap__for_each_entry(by_name, entry, bucket) {
		if (abandon(spans, entry->pvalue))
			return -ENOMEM;
	}
	if (spans->nr_leftovers)
		qsort(spans->leftovers, spans->nr_leftovers, sizeof(*spans->leftovers), by_number);
	return 0;
}

int marker_spans__next(struct marker_spans *spans, struct span *span)
{
	const struct leftover *leftover;
	const struct marker *marker;
	int ret = 0;

	while (!ret && !spans->has_ended) {
		ret = marker_merge__next(spans->merge, &marker);
		ret = ret > 0 ? take(spans, marker, span) : ret ?: abandon_all(spans);
	}
	if (ret < 0)
		pr_err("%s: out of memory.\n", spans->log->path);
	if (ret || spans->log->wants_begins || spans->nr_returned == spans->nr_leftovers)
		return max(ret, -1);

	leftover = &spans->leftovers[spans->nr_returned++];
	describe(spans, span, MARKER_BEGIN, &leftover->span, leftover->open->name,
		 leftover->open->len, !leftover->open->tid);
	return 1;
}

struct marker_spans *marker_spans__open(const struct event_log *log,
					struct clock_recording *recording)
{
	struct marker_spans *spans = calloc(1, sizeof(*spans));

	if (spans) {
		spans->log = log;
		hashmap__init(&spans->by_name, open_spans__hash, open_spans__equal, NULL);
		spans->merge = marker_merge__new(log->markers, recording);
		if (spans->merge)
			return spans;
	}
	free(spans);
	pr_err("%s: out of memory.\n", log->path);
	return NULL;
}

static void say_count(const struct marker_spans *spans, const char *what, u64 count)
{
	if (count)
		pr_warning("%s: %s: %" PRIu64 "\n", spans->log->path, what, count);
}

void marker_spans__close(struct marker_spans *spans)
{
	struct hashmap *by_name = &spans->by_name;
	struct hashmap_entry *entry;
	size_t bucket;

	marker_merge__warn(spans->merge, spans->log->path);
	say_count(spans, "begins without an end", spans->nr_leftovers);
	say_count(spans, "ends without a begin", spans->nr_without_begin);

	hashmap__for_each_entry(by_name, entry, bucket) {
		struct open_spans *open = entry->pvalue;

		free(open->begins);
		free(open);
	}
	hashmap__clear(by_name);
	marker_merge__delete(spans->merge);
	free(spans->leftovers);
	free(spans);
}
