// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/hashmap.h"
#include "marker-merge.h"
#include "marker-spans.h"

struct open_span {
	struct clock_time time;
	u64 number, stamp;
	const struct marker_block *block;
	const struct marker_cursor *cursor;
};

/* The open spans of one name on one thread; with a tid of 0, on none. */
struct lane {
	u64 pid_namespace;
	s32 tid;
	const char *name;
	size_t len;
	struct open_span *open;
	size_t nr_open, nr_allocated;
};

struct marker_spans {
	const struct event_log *log;
	struct marker_merge merge;
	/* A set of struct lane. */
	struct hashmap lanes;
	/* Begins that have no end. They are the last events. */
	struct leftover {
		struct open_span span;
		const struct lane *lane;
	} *leftovers;
	size_t nr_leftovers, nr_returned;
	u64 nr_without_begin;
	bool has_ended;
};

static size_t lane__hash(long key, void *context __maybe_unused)
{
	const struct lane *lane = (const void *)key;

	return str_hash(lane->name) * 31 + lane->tid;
}

static bool lane__equal(long left, long right, void *context __maybe_unused)
{
	const struct lane *a = (const void *)left, *b = (const void *)right;

	return a->tid == b->tid && a->pid_namespace == b->pid_namespace &&
	       !strcmp(a->name, b->name);
}

/* NULL: out of memory. */
static struct lane *lane_of(struct marker_spans *spans, const struct marker_cursor *cursor)
{
	struct marker_name *name = &cursor->names[cursor->marker.index];
	bool is_global = cursor->marker.kind & PERF_MARKER_GLOBAL;
	struct lane *lane = name->priv[is_global], key;

	if (lane)
		return lane;

	key = (struct lane) {
		.pid_namespace	= is_global ? 0 : cursor->block->head.pid_namespace,
		.tid		= is_global ? 0 : cursor->block->head.tid,
		.name		= name->text,
		.len		= name->len,
	};
	if (!hashmap__find(&spans->lanes, &key, &lane)) {
		lane = malloc(sizeof(*lane));
		if (!lane)
			return NULL;
		*lane = key;
		if (hashmap__add(&spans->lanes, lane, lane)) {
			free(lane);
			return NULL;
		}
	}
	name->priv[is_global] = lane;
	return lane;
}

static int push(struct lane *lane, const struct open_span *span)
{
	if (lane->nr_open == lane->nr_allocated) {
		void *open = array__grow(lane->open, lane->nr_allocated, sizeof(*span));

		if (!open)
			return -ENOMEM;
		lane->open = open;
		lane->nr_allocated++;
	}
	lane->open[lane->nr_open++] = *span;
	return 0;
}

/* Give up on all that is open in @lane. */
static int abandon(struct marker_spans *spans, struct lane *lane)
{
	while (lane->nr_open) {
		struct leftover *leftovers = array__grow(spans->leftovers, spans->nr_leftovers,
							 sizeof(*leftovers));

		if (!leftovers)
			return -ENOMEM;
		spans->leftovers = leftovers;
		leftovers[spans->nr_leftovers++] =
			(struct leftover) { lane->open[--lane->nr_open], lane };
	}
	return 0;
}

static void describe(struct log_event *event, enum marker_role role, const struct open_span *at,
		     const char *name, size_t len, bool is_global)
{
	bool has_ids = !is_global && !at->block->pid_namespace;

	*event = (struct log_event) {
		.entry = {
			.clock		= LOG_CLOCK_PERF,
			.time_ns	= at->time.value,
			.resolution_ns	= 1,
			.start_ns	= at->time.value,
			.end_ns		= at->time.value,
			.pid		= has_ids ? at->block->pid : -1,
			.tid		= has_ids ? at->block->tid : -1,
			.line		= at->number,
			.text		= name,
			.text_len	= len,
			.name		= name,
			.name_len	= len,
		},
		.time		= at->time,
		.start		= at->time.value,
		.end		= at->time.value,
		.span_bound	= at->time.bound,
		.role		= role,
		.is_global	= is_global,
	};
	event->pid = event->entry.pid;
	event->tid = event->entry.tid;
}

static void add_begin(struct log_event *event, const struct open_span *begin,
		      const struct open_span *end)
{
	struct log_entry *entry = &event->entry;

	/* Each is within its bound, but they can cross where the perf clock is unstable. */
	event->start = min(begin->time.value, event->end);
	event->span_bound = max(event->span_bound,
				clock_bound__add(begin->time.bound,
						 begin->time.value - event->start));

	entry->has_duration = true;
	entry->start_ns = event->start;
	entry->duration_ns = event->end - event->start;
	entry->duration_resolution_ns = 1;
	if (begin->block->clk == CLK_MONO_RAW && end->block->clk == CLK_MONO_RAW &&
	    end->stamp - begin->stamp <= CLOCK_TIME_MAX)
		entry->duration_ns = end->stamp - begin->stamp;
}

/* Returns 1 if the marker at @cursor makes an event, else 0 or -ENOMEM. */
static int take(struct marker_spans *spans, const struct marker_cursor *cursor,
		struct log_event *event)
{
	const struct marker_name *name = &cursor->names[cursor->marker.index];
	bool is_global = cursor->marker.kind & PERF_MARKER_GLOBAL;
	unsigned int kind = cursor->marker.kind & MARKER_KIND_MASK;
	struct open_span here = {
		cursor->time, spans->merge.number, cursor->marker.stamp, &cursor->block->head,
		cursor,
	};
	struct lane *lane = NULL;
	struct open_span *begin;

	if (kind != PERF_MARKER_INSTANT) {
		lane = lane_of(spans, cursor);
		if (!lane)
			return -ENOMEM;
	}

	if (kind == PERF_MARKER_BEGIN && push(lane, &here))
		return -ENOMEM;
	if (kind == PERF_MARKER_BEGIN && !spans->log->wants_begins)
		return 0;

	describe(event, kind == PERF_MARKER_BEGIN ? MARKER_BEGIN :
			kind == PERF_MARKER_END ? MARKER_END : MARKER_INSTANT,
		 &here, name->text, name->len, is_global);
	if (kind != PERF_MARKER_END)
		return 1;

	/* With markers missing in between, this may be the end of a later begin. */
	begin = lane->nr_open ? &lane->open[lane->nr_open - 1] : NULL;
	if (begin && begin->number >= max(begin->cursor->gap, cursor->gap)) {
		add_begin(event, begin, &here);
		lane->nr_open--;
		return 1;
	}
	spans->nr_without_begin++;
	return abandon(spans, lane) ?: 1;
}

static int by_number(const void *left, const void *right)
{
	const struct open_span *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static int abandon_all(struct marker_spans *spans)
{
	struct hashmap *lanes = &spans->lanes;
	struct hashmap_entry *entry;
	size_t bucket;

	spans->has_ended = true;
	hashmap__for_each_entry(lanes, entry, bucket) {
		if (abandon(spans, entry->pvalue))
			return -ENOMEM;
	}
	if (spans->nr_leftovers)
		qsort(spans->leftovers, spans->nr_leftovers, sizeof(*spans->leftovers), by_number);
	return 0;
}

int marker_spans__next(struct marker_spans *spans, struct log_event *event)
{
	const struct leftover *leftover;
	struct marker_cursor *cursor;
	int ret = 0;

	while (!ret && !spans->has_ended) {
		ret = marker_merge__next(&spans->merge, &cursor);
		ret = ret > 0 ? take(spans, cursor, event) : ret ?: abandon_all(spans);
	}
	if (ret < 0)
		pr_err("%s: out of memory.\n", spans->log->path);
	if (ret || spans->log->wants_begins || spans->nr_returned == spans->nr_leftovers)
		return max(ret, -1);

	leftover = &spans->leftovers[spans->nr_returned++];
	describe(event, MARKER_BEGIN, &leftover->span, leftover->lane->name, leftover->lane->len,
		 !leftover->lane->tid);
	event->entry.out_of_order = true;
	return 1;
}

struct marker_spans *marker_spans__open(const struct event_log *log,
					struct clock_recording *recording)
{
	struct marker_spans *spans = calloc(1, sizeof(*spans));

	if (spans) {
		spans->log = log;
		hashmap__init(&spans->lanes, lane__hash, lane__equal, NULL);
		if (!marker_merge__init(&spans->merge, log->markers, recording))
			return spans;
		marker_spans__close(spans);
	}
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
	const struct marker_store *store = spans->log->markers;
	struct hashmap *lanes = &spans->lanes;
	struct hashmap_entry *entry;
	size_t bucket;

	say_count(spans, "dropped while recording", store->nr_dropped);
	if (store->was_overwritten)
		pr_warning("%s: the program wrote over its markers, so some are lost or wrong.\n",
			   spans->log->path);
	say_count(spans, "damaged records", store->nr_damaged + spans->merge.nr_damaged);
	say_count(spans, "records in a newer format, which takes a newer perf", store->nr_too_new);
	say_count(spans, "at a time that no sync points cover, left out", spans->merge.nr_unplaced);
	say_count(spans, "begins without an end", spans->nr_leftovers);
	say_count(spans, "ends without a begin", spans->nr_without_begin);

	hashmap__for_each_entry(lanes, entry, bucket) {
		struct lane *lane = entry->pvalue;

		free(lane->open);
		free(lane);
	}
	hashmap__clear(lanes);
	marker_merge__exit(&spans->merge);
	free(spans->leftovers);
	free(spans);
}
