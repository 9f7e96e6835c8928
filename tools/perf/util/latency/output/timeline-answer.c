// SPDX-License-Identifier: GPL-2.0
/* The answers for the spans of the page. Each list in them starts with its length. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>

#include "slowest.h"
#include "timeline-page.h"

/* The page unpacks the answers of so many ranks at a time, when one of them is asked for. */
#define RANKS_PER_PART	256

struct answer_writer {
	struct timeline_page *page;
	FILE *out;
	/* The part at hand, and how many came before it. */
	struct packed packed;
	size_t nr_parts;
};

/* @text is freed. If it is NULL, there was no memory for it. */
static void add_words(struct packed *packed, char *text)
{
	if (text)
		packed__text(packed, text, strlen(text));
	else
		packed->has_failed = true;
	free(text);
}

static void add_verdict(struct timeline_page *page, struct packed *packed,
			const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;
	const struct foreign_work *foreign = &verdict->foreign;
	const char *cause = verdict->may_be_others ? NULL : verdict->cause.function;
	const struct span *other = foreign->span;

	add_words(packed, finding__headline(finding));
	add_words(packed, verdict__because(verdict));
	packed__add(packed, __builtin_popcountll(verdict->notes));
	for (int note = 0; note < NOTE_NR; note++) {
		if (verdict->notes & BIT_ULL(note))
			packed__add(packed, note);
	}
	for (enum thread_state state = 0; state < STATE_NR; state++)
		packed__add(packed, verdict->ns[state]);

	packed__add(packed, timeline_page__text(page, cause), verdict->profile.unsampled_ns,
		    finding->has_ordinary, foreign->end - foreign->start,
		    timeline_page__text(page, other ? timeline__file_name(other->source) : NULL),
		    other ? other->line : 0);
}

static void add_owner(struct timeline_page *page, struct packed *packed, const struct owner *owner)
{
	packed__add(packed, timeline_page__thread(page, owner->thread),
		    owner->basis == OWNER_NAMED, owner->basis == OWNER_BY_NAME,
		    owner->has_more_candidates, owner->nr_candidates);
	for (size_t i = 0; i < owner->nr_candidates; i++)
		packed__add(packed, timeline_page__thread(page, owner->candidates[i]));
}

static void add_functions(struct timeline_page *page, struct packed *packed,
			  const struct profile *profile)
{
	packed__add(packed,
		    profile->functions[STATE_RUNNING].nr + profile->functions[STATE_BLOCKED].nr);
	for (enum thread_state state = 0; state <= STATE_BLOCKED; state++) {
		for_each_share(share, &profile->functions[state]) {
			const struct stack *stack = share->example;

			packed__add(packed, state, timeline_page__text(page, share->key),
				    profile__function_ns(profile, state, share->key),
				    stack ? share->count : 0,
				    timeline_page__stack(page, stack ? stack->shown : NULL));
		}
	}
}

static int add_wakers(struct timeline_page *page, struct packed *packed,
		      const struct verdict *verdict)
{
	struct tally wakers = { };
	int err = 0;

	for_each_share(share, &verdict->profile.stacks[STATE_BLOCKED]) {
		if (!share->parts)
			continue;
		for_each_share(part, share->parts) {
			if (!tally__add(&wakers, part->key, part->ns, part->example))
				err = -ENOMEM;
		}
	}
	tally__sort(&wakers);

	packed__add(packed, wakers.nr);
	for_each_share(share, &wakers) {
		packed__add(packed, share->ns);
		timeline_page__add_wake(page, packed, share->example, verdict->request->owner.end);
	}
	tally__exit(&wakers);
	return err;
}

/* Add the frames down to @node that are new, each with its caller. Returns the number of @node. */
static s64 add_node(struct timeline_page *page, struct packed *packed, struct tally *nodes,
		    const struct flame_node *node)
{
	const struct share *share = node ? tally__find(nodes, node) : NULL;
	s64 caller;

	if (!node || share)
		return share ? share - nodes->shares + 1 : 0;

	caller = add_node(page, packed, nodes, node->caller);
	packed__add(packed, caller, timeline_page__text(page, node->name));
	page->has_failed |= !tally__add(nodes, node, 0, NULL);
	return nodes->nr;
}

/* Each row is its new frames, -1, and then its innermost frame, its time and its state. */
static int add_flame(struct timeline_page *page, struct packed *packed,
		     struct explanation *explanation)
{
	struct flame flame = { .model = page->timeline->model };
	int err = explanation__fill_flame(explanation, &flame);
	struct tally nodes = { };

	packed__add(packed, flame.rows.nr);
	for (size_t i = 0; !err && i < flame.rows.nr; i++) {
		const struct flame_key *key = flame.rows.shares[i].key;
		s64 number = add_node(page, packed, &nodes, key->node);

		packed__add(packed, -1, number, flame.rows.shares[i].ns, key->end_state);
	}
	tally__exit(&nodes);
	flame__exit(&flame);
	return err;
}

static void add_path(struct timeline_page *page, struct packed *packed, const struct path *path)
{
	packed__add(packed, path->nr_steps);
	for (const struct step *step = path->steps; step < path->steps + path->nr_steps; step++) {
		packed__add(packed, step->end - step->start,
			    timeline_page__thread(page, step->thread), step__handover(step, path),
			    step->kind != STEP_UNKNOWN, !!step->summed_end);
		if (step->summed_end)
			packed__add(packed, step->start - step->summed_start,
				    step->summed_end - step->end);
	}
}

static int end_part(struct answer_writer *writer)
{
	fputs(writer->nr_parts++ ? ",\n" : "", writer->out);
	return packed__print(&writer->packed, writer->out);
}

static int add_answer(void *context, struct explanation *explanation)
{
	const struct verdict *verdict = &explanation->finding.verdict;
	struct answer_writer *writer = context;
	struct timeline_page *page = writer->page;
	struct packed *packed = &writer->packed;
	int err = 0;

	while (!err && writer->nr_parts < explanation->rank / RANKS_PER_PART)
		err = end_part(writer);

	packed__add(packed, explanation->rank, explanation->is_shared);
	add_verdict(page, packed, &explanation->finding);
	add_owner(page, packed, &verdict->request->owner);
	add_functions(page, packed, &verdict->profile);
	err = err ?: add_wakers(page, packed, verdict) ?: add_flame(page, packed, explanation);
	add_path(page, packed, explanation__join_steps(explanation));
	return err;
}

int timeline_page__print_answers(struct timeline_page *page, FILE *out)
{
	struct answer_writer writer = { .page = page, .out = out };
	int err;

	fprintf(out, "\"ranks_per_part\":%d,\"answers\":[", RANKS_PER_PART);
	err = timeline__explain(page->timeline, add_answer, &writer);
	err = end_part(&writer) ?: err;
	fputc(']', out);
	return err;
}
