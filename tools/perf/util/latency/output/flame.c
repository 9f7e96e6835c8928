// SPDX-License-Identifier: GPL-2.0
/* A profile as folded stacks and as a page, and what is said about it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <clocks/escape.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "flame.h"
#include "html.h"
#include "json.h"
#include "slowest.h"

void selection__describe(const struct selection *selection,
			 void (*take)(void *context, const char *sentence), void *context)
{
	const struct model *model = selection->flame.model;
	char text[512], ms[TEXT_MAX], time[TEXT_MAX];
	u64 nr = selection->nr[SIDE_CHOSEN], bound;
	const char *start = text__wall_clock(time, &model->wall, selection->first, &bound);
	u32 notes = model__notes(model);
	int len;

	len = scnprintf(text, sizeof(text), "%" PRIu64 " of %" PRIu64 " request%s, %s in all", nr,
			selection->nr_requests, text__plural(selection->nr_requests),
			text__ms(ms, selection->ns[SIDE_CHOSEN]));
	if (start)
		len += scnprintf(text + len, sizeof(text) - len, ", from %s (to within %s)", start,
				 text__ms(ms, clock_bound__add(bound, selection->first_bound)));
	scnprintf(text + len, sizeof(text) - len,
		  selection->options.has_ordinary ? ". As many ordinary ones take %s." : ".",
		  text__ms(ms, selection->ns[SIDE_ORDINARY]));
	take(context, text);

	for (int note = 0; note < NOTE_NR; note++) {
		scnprintf(text, sizeof(text), "In %" PRIu64 " request%s: %s",
			  selection->nr_noted[note], text__plural(selection->nr_noted[note]),
			  slowest_notes[note].text);
		if (selection->nr_noted[note] || (notes & BIT(note)))
			take(context, notes & BIT(note) ? slowest_notes[note].text : text);
	}

	scnprintf(text, sizeof(text),
		  "In %llu request%s: No ordinary request has its name, so nothing is taken off. Name them alike with --name.",
		  (unsigned long long)selection->nr_unmatched,
		  text__plural(selection->nr_unmatched));
	if (selection->nr_unmatched)
		take(context, text);
	scnprintf(text, sizeof(text),
		  "Spans that may be from another host, left out of traces that have spans of this one: %llu.",
		  (unsigned long long)selection->nr_elsewhere);
	if (selection->nr_elsewhere)
		take(context, text);
}

/*
 * The format has no escapes. A semicolon ends a frame, a number after the last blank would be
 * taken for a count, and a line that starts with "# " for a comment.
 */
static void print_folded_name(FILE *out, const struct flame_node *node, bool is_last)
{
	char text[FLAME_NAME_MAX], *blank = NULL;

	escape__text(text, sizeof(text), *node->name ? node->name : "[no name]");
	for (char *p = text; *p; p++) {
		*p = *p == ';' ? ':' : *p == '\t' ? ' ' : *p;
		blank = *p == ' ' ? p : blank;
	}
	if (is_last && blank && !blank[1 + strspn(blank + 1, "0123456789.")])
		*blank = '_';
	if (!node->caller && !strncmp(text, "# ", 2))
		text[1] = '_';
	fputs(text, out);
	fputc(is_last ? ' ' : ';', out);
}

static void print_folded_stack(FILE *out, const struct flame_node *node, bool is_last)
{
	if (node->caller)
		print_folded_stack(out, node->caller, false);
	print_folded_name(out, node, is_last);
}

/* A comparison has two counts, as from difffolded.pl: first the ordinary one. */
int selection__write_folded(FILE *out, void *data)
{
	const struct selection *selection = data;
	struct tally all = { }, ordinary = { };
	int err = 0;

	for_each_share(row, &selection->flame.rows) {
		const struct flame_key *key = row->key;

		if (!tally__add(&all, key->node, key->is_ordinary ? 0 : row->ns, NULL) ||
		    (key->is_ordinary && !tally__add(&ordinary, key->node, row->ns, NULL)))
			err = -ENOMEM;
	}
	tally__sort(&all);
	for_each_share(share, &all) {
		const struct share *base = tally__find(&ordinary, share->key);

		print_folded_stack(out, share->key, true);
		if (selection->options.has_ordinary)
			fprintf(out, "%" PRIu64 " ", base ? base->ns : 0);
		fprintf(out, "%" PRIu64 "\n", share->ns);
	}
	tally__exit(&all);
	tally__exit(&ordinary);
	return err;
}

/* The names are numbered by their place in @names. */
static bool add_frames(struct json_object *row, struct tally *names, const struct flame_node *node)
{
	struct share *share;

	if (node->caller && !add_frames(row, names, node->caller))
		return false;
	share = tally__add(names, node->name, 0, NULL);
	if (share)
		json__int(row, NULL, share - names->shares);
	return share;
}

/* The members "names", "stacks" and "ordinary" that html.h describes. */
static int add_rows(const struct flame *flame, struct json_object *parent)
{
	struct json_object *stacks = json__array(parent, "stacks"), *list;
	struct json_object *ordinary = json__array(parent, "ordinary");
	struct tally names = { };
	int err = 0;

	for_each_share(row, &flame->rows) {
		const struct flame_key *key = row->key;

		if (!row->ns)
			continue;
		list = json__array(key->is_ordinary ? ordinary : stacks, NULL);
		json__int(list, NULL, row->ns);
		json__int(list, NULL, key->end_state);
		if (!add_frames(list, &names, key->node))
			err = -ENOMEM;
	}

	list = json__array(parent, "names");
	for_each_share(name, &names)
		json__text(list, NULL, name->key);
	tally__exit(&names);
	return err;
}

struct page {
	struct json_object *root, *notes;
};

static void add_sentence(void *context, const char *sentence)
{
	struct page *page = context;

	json__text(page->notes ?: page->root, page->notes ? NULL : "summary", sentence);
	page->notes = page->notes ?: json__array(page->root, "notes");
}

int selection__write_html(FILE *out, void *data)
{
	const struct selection *selection = data;
	const char *host = selection->flame.model->host;
	struct page page = { .root = json__object(NULL, NULL) };
	char title[FLAME_NAME_MAX];
	int err;

	scnprintf(title, sizeof(title), "%s%s%s", selection->options.has_ordinary ?
		  "Slow requests against ordinary ones (grey)" : "Wall time of requests",
		  host ? " on " : "", host ?: "");
	json__text(page.root, "title", title);
	selection__describe(selection, add_sentence, &page);
	err = add_rows(&selection->flame, page.root);
	return html__write_flame(out, page.root) ?: err;
}
