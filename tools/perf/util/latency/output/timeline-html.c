// SPDX-License-Identifier: GPL-2.0
/* The timeline as a page: the files of page/, D3, and the data that page/model.js describes. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "html.h"
#include "json.h"
#include "text.h"
#include "timeline.h"

/* The page gets only the texts and the stacks that it shows. Number 0 of each is none. */
struct page {
	const struct timeline *timeline;
	struct names *texts;
	/* By key: the number of each stack is its place here, plus 1. */
	struct tally stacks;
	struct json_object *stack_list;
	bool has_failed;
};

static u32 text_number(struct page *page, const char *text)
{
	const char *name = names__add(page->texts, text, strlen(text));

	page->has_failed |= !name;
	return name ? name__number(name) : 0;
}

/* The stack of an interrupt is the start of another, so its last frame tells it apart. */
static u32 stack_number(struct page *page, const struct stack *stack)
{
	struct share *share = stack ? tally__add(&page->stacks, stack->frames + stack->nr_frames, 0,
						 NULL) : NULL;
	struct json_object *row;

	page->has_failed |= stack && !share;
	if (share && share->count == 1) {
		row = json__array(page->stack_list, NULL);
		json__int(row, NULL, text_number(page, stack->function));
		for (u32 i = stack->nr_frames; i--;)
			json__int(row, NULL, text_number(page, stack->frames[i].name));
	}
	return share ? share - page->stacks.shares + 1 : 0;
}

static struct json_object *add_row(struct json_object *list, const s64 *numbers, size_t nr)
{
	struct json_object *row = json__array(list, NULL);

	for (size_t i = 0; i < nr; i++)
		json__int(row, NULL, numbers[i]);
	return row;
}

static struct json_object *add_range(const struct page *page, struct json_object *list, s64 first,
				     s64 last)
{
	const s64 numbers[] = {
		timeline__offset_ns(page->timeline, first),
		timeline__offset_ns(page->timeline, last),
	};

	return add_row(list, numbers, ARRAY_SIZE(numbers));
}

/* Realtime is too large for a number of JavaScript. */
static void add_realtime(struct json_object *row, s64 realtime_ns)
{
	char text[TEXT_MAX];

	scnprintf(text, sizeof(text), "%" PRId64, realtime_ns);
	json__text(row, NULL, text);
}

static void add_clocks(struct page *page, struct json_object *root)
{
	const struct model *model = page->timeline->model;
	struct json_object *list = json__array(root, "wall"), *row;

	for (size_t i = 0; i < model->wall.nr_segments; i++) {
		const struct wall_segment *segment = &model->wall.segments[i];

		row = add_range(page, list, segment->first, segment->last);
		add_realtime(row, segment->first_realtime_ns);
		add_realtime(row, segment->last_realtime_ns);
		json__int(row, NULL, segment->offset_s);
		json__bound(row, NULL, segment->bound);
	}

	list = json__array(root, "breaks");
	for (size_t i = 0; i < model->wall.nr_breaks; i++) {
		const struct wall_break *brk = &model->wall.breaks[i];

		row = add_range(page, list, brk->first, brk->last);
		json__int(row, NULL, text_number(page, brk->text));
		json__int(row, NULL, brk->is_minor);
	}

	list = json__array(root, "gaps");
	for (size_t i = 0; i < model->losses.nr; i++)
		add_range(page, list, model->losses.at[i].start, model->losses.at[i].end);
}

static void add_pieces(struct page *page, const struct lane *lane, struct json_object *list)
{
	struct model *model = page->timeline->model;
	s64 end = page->timeline->first;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		const struct piece *piece = &lane->pieces[i];
		const struct wake *wake = piece->wake;
		char text[TEXT_MAX];
		struct stack room;
		s64 numbers[8] = {
			piece->start - end, piece->end - piece->start, piece->state,
			stack_number(page, piece->stack), piece->nr_samples,
		};

		if (wake) {
			numbers[5] = text_number(page, text__waker(text, wake, piece->end));
			numbers[6] = wake->waker ? wake->waker->tid : 0;
			numbers[7] = stack_number(page, wake__shown_stack(wake, model, &room));
		}
		add_row(list, numbers, wake ? 8 : 5);
		end = piece->end;
	}
}

static struct json_object *lane_json(struct page *page, const struct lane *lane)
{
	const struct timeline *timeline = page->timeline;
	struct json_object *json = json__object(NULL, NULL), *list;

	json__int(json, "pid", lane->pid);
	json__int(json, "tid", lane->tid);
	json__int(json, "name", text_number(page, lane->name));
	add_pieces(page, lane, json__array(json, "pieces"));

	list = json__array(json, "events");
	for_each_sample(sample, &lane->events, 0, INT64_MAX) {
		const struct stack *stack = stacks__get(timeline->model->stacks, sample->stack_ref);
		const s64 numbers[] = {
			sample->time - timeline->first,
			text_number(page, names__at(timeline->model->names, sample->value)),
			stack_number(page, stack->shown),
		};

		add_row(list, numbers, ARRAY_SIZE(numbers));
	}

	list = json__array(json, "entries");
	for (size_t i = 0; i < lane->nr_entries; i++) {
		const struct lane_entry *entry = &lane->entries[i];
		const s64 numbers[] = {
			entry->start - timeline->first,
			entry->is_span ? entry->end - entry->start : -1,
			text_number(page, entry->label),
			text_number(page, entry->text),
			text_number(page, entry->source),
			entry->line,
		};

		json__bound(add_row(list, numbers, ARRAY_SIZE(numbers)), NULL, entry->bound);
	}
	return json;
}

/* Lanes are printed one by one, so that only one is ever held as JSON. The tables come last. */
static int print_data(FILE *out, void *data)
{
	struct page *page = data;
	const struct timeline *timeline = page->timeline;
	struct json_object *rest = json__object(NULL, NULL), *list;
	int err = 0;

	page->stack_list = json__array(rest, "stacks");
	json__int(json__array(page->stack_list, NULL), NULL, text_number(page, ""));

	fputc('[', out);
	for (size_t i = 0; !err && i < timeline->nr_lanes; i++) {
		err = json__print(out, lane_json(page, &timeline->lanes[i]), false);
		fputs(",\n", out);
	}

	timeline__add_origin(timeline, rest);
	json__int(rest, "length", timeline->last - timeline->first);
	add_clocks(page, rest);
	list = json__array(rest, "names");
	for (size_t i = 0; i < names__nr(page->texts); i++)
		json__text(list, NULL, names__at(page->texts, i));
	err = json__print(out, rest, false);
	fputs("]\n", out);
	return page->has_failed ? -ENOMEM : err;
}

int timeline__write_html(FILE *file, void *timeline)
{
	struct page page = { .timeline = timeline, .texts = names__new() };
	int err = -ENOMEM;

	if (page.texts)
		err = html__write(file, timeline_page_start, timeline_page_end, print_data, &page);
	tally__exit(&page.stacks);
	names__delete(page.texts);
	return err;
}
