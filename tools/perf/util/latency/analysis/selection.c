// SPDX-License-Identifier: GPL-2.0
/* Which spans are requests, and which of those are chosen or ordinary. */
#include <errno.h>
#include <string.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "selection.h"

/* With fewer requests, a name has no quartiles. */
#define MIN_SAMPLE_SIZE	4
/* Of each name, an even sample of so many ordinary requests is enough. */
#define MAX_ORDINARY	1024

typedef int (*span_order)(const struct nested_span *a, const struct nested_span *b);

int selection__init(struct selection *selection)
{
	selection->requests = requests__new(0);
	selection->names = names__new();
	selection->traces = names__new();
	return selection->requests && selection->names && selection->traces ? 0 : -ENOMEM;
}

void selection__exit(struct selection *selection)
{
	flame__exit(&selection->flame);
	requests__delete(selection->requests);
	names__delete(selection->names);
	names__delete(selection->traces);
	free(selection->counts);
	free(selection->spans);
	free(selection->order);
}

int selection__add(struct selection *selection, const struct span *span, const char *name,
		   bool may_be_request)
{
	struct nested_span *new = array__push(selection->spans, selection->nr_spans);
	const char *trace = span->ids.trace;
	char subject[SPAN_SUBJECT_MAX];
	struct owner owner;

	if (!new || owner__find(&owner, selection->flame.model, span))
		return -ENOMEM;

	*new = (struct nested_span) {
		.start = owner.start, .end = owner.end, .shift_ns = owner.start - span->start,
		.stamp = span->stamp.value, .bound = span->bound, .owner_bound = owner.bound,
		.thread = owner.thread, .name = names__add(selection->names, name, strlen(name)),
		.trace = *trace ? names__add(selection->traces, trace, strlen(trace)) : NULL,
		.basis = owner.basis, .role = span->role, .side = SIDE_NEITHER,
		.is_global = span->is_global, .has_own_name = span->name,
		.is_http = span__subject(span, subject) == SUBJECT_HTTP,
		.may_be_request = may_be_request,
	};
	if (!new->name || (*trace && !new->trace))
		return -ENOMEM;
	return requests__add(selection->requests, span, may_be_request);
}

void nested_span__restore(const struct nested_span *nested, struct kept_span *kept,
			  struct span *span)
{
	*span = (struct span) {
		.start = nested->start - nested->shift_ns, .end = nested->end - nested->shift_ns,
		.bound = nested->bound, .stamp.value = nested->stamp, .has_duration = true,
		.is_global = nested->is_global, .role = nested->role, .text = "",
	};
	if (nested->trace)
		memcpy(span->ids.trace, nested->trace, name__len(nested->trace));
	*kept = (struct kept_span) {
		.span = span, .is_http = nested->is_http,
		.owner = {
			.thread = nested->thread, .basis = nested->basis, .start = nested->start,
			.end = nested->end, .bound = nested->owner_bound,
		},
	};
}

static u64 length_ns(const struct nested_span *span)
{
	return span->end - span->start;
}

/* However coarse the two are, most of it must be inside. */
bool nested_span__is_inside(const struct nested_span *inner, const struct nested_span *outer)
{
	u64 slack_ns = min(clock_bound__add(inner->bound, outer->bound), length_ns(inner) / 2);

	return length_ns(inner) <= length_ns(outer) &&
	       inner->start >= time_before(outer->start, slack_ns) &&
	       inner->end <= time_after(outer->end, slack_ns);
}

/* Two lines of a log that read alike are two requests, as on an event loop. */
static bool is_part_of(const struct nested_span *inner, const struct nested_span *outer)
{
	struct kept_span a, b;
	struct span spans[2];

	if (!nested_span__is_inside(inner, outer))
		return false;

	nested_span__restore(inner, &a, &spans[0]);
	nested_span__restore(outer, &b, &spans[1]);
	return !kept_span__is_separate(&a, &b) &&
	       (inner->name != outer->name || inner->has_own_name || inner->trace);
}

static int order_of(s64 a, s64 b)
{
	return (a > b) - (a < b);
}

static int by_time(const struct nested_span *a, const struct nested_span *b)
{
	return order_of(a->start, b->start) ?: order_of(b->end, a->end) ?:
	       b->may_be_request - a->may_be_request ?: order_of(a - b, 0);
}

static int by_trace(const struct nested_span *a, const struct nested_span *b)
{
	return order_of(a->trace ? name__number(a->trace) + 1 : 0,
			b->trace ? name__number(b->trace) + 1 : 0);
}

/* The spans of perf clocks mark count as those of one more thread. */
static int by_thread(const struct nested_span *a, const struct nested_span *b)
{
	if (a->is_global || b->is_global)
		return a->is_global - b->is_global;
	return order_of((uintptr_t)a->thread, (uintptr_t)b->thread);
}

static int by_length(const struct nested_span *a, const struct nested_span *b)
{
	return order_of(length_ns(a), length_ns(b));
}

static int by_name_and_length(const struct nested_span *a, const struct nested_span *b)
{
	return order_of(name__number(a->name), name__number(b->name)) ?: by_length(a, b);
}

static int by_request(const struct nested_span *a, const struct nested_span *b)
{
	const struct nested_span *x = a->outer ?: a, *y = b->outer ?: b;

	return by_trace(x, y) ?: by_time(x, y) ?: !b->outer - !a->outer;
}

static int compare(const void *left, const void *right, void *order)
{
	const struct nested_span * const *a = left, * const *b = right;

	return ((span_order)order)(*a, *b) ?: by_time(*a, *b);
}

/* List the spans that @takes, in @order and then by time. Returns their number. */
static size_t list(struct selection *selection, bool (*takes)(struct nested_span *span),
		   span_order order)
{
	size_t nr = 0;

	for (size_t i = 0; i < selection->nr_spans; i++) {
		if (takes(&selection->spans[i]))
			selection->order[nr++] = &selection->spans[i];
	}
	qsort_r(selection->order, nr, sizeof(*selection->order), compare, order);
	return nr;
}

/* Find the outer spans among the @nr at @spans, which are in order of time. It overwrites them. */
static void nest(struct nested_span **spans, size_t nr)
{
	/* The outermost so far are at the start of @spans. Those before @open have ended. */
	size_t nr_outer = 0, open = 0;

	for (size_t i = 0; i < nr; i++) {
		struct nested_span *span = spans[i];

		while (open + 1 < nr_outer && spans[open]->end <= span->start)
			open++;
		if (nr_outer && is_part_of(span, spans[open]))
			span->outer = spans[open];
		else if (nr_outer && is_part_of(span, spans[nr_outer - 1]))
			span->outer = spans[nr_outer - 1];
		if (span->outer || !span->may_be_request)
			continue;

		/* Within their bounds, its parts may seem to start before it. */
		while (nr_outer && is_part_of(spans[nr_outer - 1], span))
			spans[--nr_outer]->outer = span;
		open = min(open, nr_outer);
		spans[nr_outer++] = span;
	}
}

static bool has_place(const struct nested_span *span)
{
	return span->bound != CLOCK_BOUND_UNKNOWN;
}

/* The spans of another host cannot be lined up with ours, so they would count time twice. */
static size_t keep_placed(struct selection *selection, struct nested_span **spans, size_t nr)
{
	bool has_placed = false;
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++)
		has_placed |= has_place(spans[i]) && spans[i]->may_be_request;
	for (size_t i = 0; i < nr; i++) {
		if (has_place(spans[i]) || !has_placed) {
			spans[kept++] = spans[i];
		} else {
			selection->nr_elsewhere += spans[i]->may_be_request;
			spans[i]->may_be_request = false;
		}
	}
	return kept;
}

static void nest_each(struct selection *selection, bool (*takes)(struct nested_span *span),
		      span_order family)
{
	struct nested_span **spans = selection->order;
	size_t nr = list(selection, takes, family);

	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !family(spans[first], spans[end]))
			end++;
		nest(spans + first, keep_placed(selection, spans + first, end - first));
	}
}

static bool has_trace(struct nested_span *span)
{
	return span->trace;
}

/* A coarse span may seem to be inside another that it only followed. */
static bool may_nest_by_thread(struct nested_span *span)
{
	return !span->outer && (span->thread || span->is_global) &&
	       span->bound <= length_ns(span) / 2;
}

static bool is_request(struct nested_span *span)
{
	return !span->outer && span->may_be_request;
}

/* This also makes @span, and each span around it, a part of the outermost directly. */
static bool has_side(struct nested_span *span)
{
	struct nested_span *request = span, *next;

	while (request->outer)
		request = request->outer;
	for (; (next = span->outer); span = next)
		span->outer = request;
	return request->side != SIDE_NEITHER;
}

static void put_on_side(struct selection *selection, struct nested_span *span,
			enum selection_side side)
{
	span->side = side;
	selection->nr[side]++;
	selection->counts[name__number(span->name)].nr[side]++;
}

/* The @nr requests at @spans have one name, and the shortest is first. It overwrites them. */
static void choose_of_name(struct selection *selection, struct nested_span **spans, size_t nr,
			   u64 quartile_ns)
{
	const struct selection_options *options = &selection->options;
	const u64 *counts = selection->counts[name__number(spans[0]->name)].nr;
	u64 limit_ns = options->longer_than_ns;
	size_t nr_others = 0, skipped;

	if (options->has_ordinary && !limit_ns && !*options->trace)
		limit_ns = 2 * (nr < MIN_SAMPLE_SIZE ? quartile_ns : length_ns(spans[nr / 4])) + 1;

	for (size_t i = 0; i < nr; i++) {
		struct nested_span *span = spans[i];
		bool is_short = limit_ns && length_ns(span) <= limit_ns;

		if (!is_short && span->end - span->shift_ns >= options->first &&
		    span->start - span->shift_ns <= options->last &&
		    (!*options->trace || !strcmp(span->trace ?: "", options->trace)))
			put_on_side(selection, span, SIDE_CHOSEN);
		else if (is_short || !limit_ns)
			spans[nr_others++] = span;
	}
	if (!options->has_ordinary || !counts[SIDE_CHOSEN])
		return;

	/* Ordinary requests are the middle half, by duration. */
	skipped = nr_others < MIN_SAMPLE_SIZE ? 0 : (nr_others + 2) / 4;
	for (size_t i = skipped; i < nr_others - skipped;
	     i += DIV_ROUND_UP(nr_others - 2 * skipped, MAX_ORDINARY))
		put_on_side(selection, spans[i], SIDE_ORDINARY);
	selection->nr_unmatched += nr_others ? 0 : counts[SIDE_CHOSEN];
}

int selection__choose(struct selection *selection)
{
	struct nested_span **spans = calloc(selection->nr_spans + 1, sizeof(*spans));
	u64 quartile_ns = 0;
	size_t nr;

	selection->order = spans;
	selection->counts = calloc(names__nr(selection->names) + 1, sizeof(*selection->counts));
	if (!spans || !selection->counts)
		return -ENOMEM;

	nest_each(selection, has_trace, by_trace);
	nest_each(selection, may_nest_by_thread, by_thread);

	nr = selection->options.has_ordinary ? list(selection, is_request, by_length) : 0;
	if (nr)
		quartile_ns = length_ns(spans[nr / 4]);
	nr = list(selection, is_request, by_name_and_length);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && spans[first]->name == spans[end]->name)
			end++;
		choose_of_name(selection, spans + first, end - first, quartile_ns);
	}

	selection->nr_requests = nr;
	selection->nr_ordered = list(selection, has_side, by_request);
	return requests__finish(selection->requests, selection->flame.model);
}
