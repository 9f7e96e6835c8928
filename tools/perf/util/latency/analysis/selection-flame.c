// SPDX-License-Identifier: GPL-2.0
/* The time of a selection's requests, each from its verdict and its critical path. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <clocks/wide.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "selection.h"

/* Spans that are nested deeper get no frames. */
#define MAX_NESTING	32

/* One request is being added. */
struct adder {
	struct selection *selection;
	struct flame_key key;
	/* Its parts that have not been reached. */
	struct nested_span **next, **end;
	/* A mask of enum note. */
	u32 notes;
	int err;

	/* Of the outermost span around the time at hand that has a thread, if any has. */
	const struct model_thread *thread;
	struct flame_path path;
	struct foreign_work foreign;
	/* A frame that says why its thread's time may not be its own, or NULL. */
	const char *doubt;
};

static bool ran_go(const struct profile *profile, enum thread_state state)
{
	const struct tally *functions = &profile->functions[state];

	return functions->nr && stack__is_go(functions->shares->example);
}

/* Judge @nested and walk its path, in the same stretches as for its root cause. */
static void follow(struct adder *adder, const struct nested_span *nested)
{
	struct model *model = adder->selection->flame.model;
	const struct model_thread *thread = nested->thread;
	struct path *path = &adder->path.path;
	struct verdict verdict;
	struct kept_span kept;
	struct span span;
	int err;

	nested_span__restore(nested, &kept, &span);
	err = verdict__make(&verdict, model, adder->selection->requests, &kept, false);
	adder->notes |= verdict.notes;
	adder->thread = thread;
	adder->foreign = verdict.foreign;
	adder->path = (struct flame_path) { .path.model = model };

	adder->doubt = NULL;
	if (!span__can_be_judged(&span))
		adder->doubt = "[unsure: the span's times are too coarse]";
	else if (verdict.may_be_others ||
		 (span.role == MARKER_NONE && (ran_go(&verdict.profile, STATE_RUNNING) ||
					       ran_go(&verdict.profile, STATE_BLOCKED))))
		adder->doubt = "[unsure: its thread also serves others]";
	verdict__exit(&verdict);

	if (!err && thread)
		err = path__walk(path, thread, adder->foreign.end, nested->end) ?:
		      path__walk(path, thread, adder->foreign.start, adder->foreign.end) ?:
		      path__walk(path, thread, nested->start, adder->foreign.start);
	adder->err = adder->err ?: err;
}

static void add_time(struct adder *adder, const struct flame_node *node, s64 start, s64 end)
{
	struct flame *flame = &adder->selection->flame;
	s64 first = clamp(adder->foreign.start, start, end);
	s64 last = clamp(adder->foreign.end, start, end);
	struct flame_key own = adder->key, foreign = adder->key;

	own.node = node;
	if (!adder->thread) {
		own.state = STATE_UNKNOWN;
		own.end_state = STATE_UNKNOWN;
		flame__add(flame, own, "[unknown: its thread is not known]", end - start);
		return;
	}

	if (adder->doubt)
		own.node = flame__node(flame, node, adder->doubt);
	foreign.node = flame__node(flame, own.node, adder->foreign.is_queue ?
				   "[queued behind other work]" : "[held up by another request]");
	flame__add_path(flame, own, &adder->path, adder->thread, start, first);
	flame__add_path(flame, foreign, &adder->path, adder->thread, first, last);
	flame__add_path(flame, own, &adder->path, adder->thread, last, end);
}

/*
 * Add @span from @start to @end. A part on another thread gets no frame: where it held up the
 * request, the path leads to that thread. Of two parts that overlap, the first has the time.
 */
static void add_span(struct adder *adder, const struct nested_span *span,
		     const struct flame_node *node, s64 start, s64 end, int depth)
{
	bool is_followed = !adder->thread && (span->thread || !depth);

	node = flame__node(&adder->selection->flame, node, span->name);
	if (is_followed)
		follow(adder, span);

	while (adder->next < adder->end && (*adder->next)->start < end &&
	       (!depth || nested_span__is_inside(*adder->next, span))) {
		const struct nested_span *part = *adder->next++;
		s64 first = max(part->start, start), last = min(part->end, end);

		if (first >= last || depth == MAX_NESTING ||
		    (adder->thread && part->thread != adder->thread))
			continue;
		add_time(adder, node, start, first);
		add_span(adder, part, node, first, last, depth + 1);
		start = last;
	}
	add_time(adder, node, start, end);

	if (is_followed && span->thread) {
		flame_path__exit(&adder->path);
		adder->thread = NULL;
	}
}

/* Add the request at @spans from @start on. Its parts follow it, up to @end. */
static int add_request(struct selection *selection, struct nested_span **spans,
		       struct nested_span **end, s64 start)
{
	const struct nested_span *request = *spans;
	bool is_chosen = request->side == SIDE_CHOSEN;
	struct adder adder = {
		.selection = selection, .next = spans + 1, .end = end,
		.key = { .span_name = request->name, .is_ordinary = !is_chosen },
	};

	if (is_chosen && selection->options.keeps_traces_apart)
		adder.key.trace = request->trace;
	if (request->bound != CLOCK_BOUND_UNKNOWN)
		adder.key.host = selection->flame.model->host;
	add_span(&adder, request, NULL, start, request->end, 0);
	if (!is_chosen)
		return adder.err;

	selection->ns[SIDE_CHOSEN] = clock_bound__add(selection->ns[SIDE_CHOSEN],
						      request->end - start);
	if (start < selection->first) {
		selection->first = start;
		selection->first_bound = request->owner_bound;
	}
	selection->last = max(selection->last, request->end);
	/* The samples of all requests count together. */
	for (int note = 0; note < NOTE_NR; note++)
		selection->nr_noted[note] += note != NOTE_FEW_SAMPLES && (adder.notes & BIT(note));
	return adder.err;
}

/* Make the ordinary requests of each name as many as the chosen ones. */
static int scale_ordinary(struct selection *selection)
{
	u64 *seen_ns = calloc(names__nr(selection->names) + 1, sizeof(*seen_ns));
	struct tally *rows = &selection->flame.rows;

	if (!seen_ns)
		return -ENOMEM;

	for (struct share *row = rows->shares; row < rows->shares + rows->nr; row++) {
		const struct flame_key *key = row->key;
		u32 name = name__number(key->span_name);
		const u64 *nr = selection->counts[name].nr;
		u64 given_ns;

		if (!key->is_ordinary)
			continue;
		given_ns = mul_div_up(seen_ns[name], nr[SIDE_CHOSEN], nr[SIDE_ORDINARY], INT64_MAX);
		seen_ns[name] += row->ns;
		row->ns = mul_div_up(seen_ns[name], nr[SIDE_CHOSEN], nr[SIDE_ORDINARY], INT64_MAX) -
			  given_ns;
		selection->ns[SIDE_ORDINARY] += row->ns;
	}
	free(seen_ns);
	return 0;
}

int selection__analyse(void *data)
{
	struct selection *selection = data;
	struct nested_span **spans = selection->order, **end = spans + selection->nr_ordered;
	const struct model *model = selection->flame.model;
	const struct nested_span *previous[SIDE_NEITHER] = { };
	int err = 0;

	flame__exit(&selection->flame);
	memset(selection->ns, 0, sizeof(selection->ns));
	memset(selection->nr_noted, 0, sizeof(selection->nr_noted));
	selection->first = CLOCK_TIME_MAX;
	selection->last = -CLOCK_TIME_MAX;

	for (struct nested_span **next = spans; !err && spans < end; spans = next) {
		const struct nested_span *request = *next++, *before = previous[request->side];
		s64 start = request->start;

		while (next < end && (*next)->outer)
			next++;
		/* Where two requests of one trace overlap, the first has the time. */
		if (before && before->trace && before->trace == request->trace)
			start = clamp(before->end, start, request->end);
		if (start < request->end)
			previous[request->side] = request;
		err = add_request(selection, spans, next, start);
	}

	if (!wall__segment(&model->wall, selection->first))
		selection->first = clamp(model->first, selection->first, selection->last);
	return err ?: flame__finish(&selection->flame) ?: scale_ordinary(selection);
}
