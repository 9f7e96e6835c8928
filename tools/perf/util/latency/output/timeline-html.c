// SPDX-License-Identifier: GPL-2.0
/* The timeline as a page: the files of page/, D3, and the data that page/model.js describes. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/bits.h>

#include "html.h"
#include "json.h"
#include "slowest.h"
#include "timeline-page.h"

#define NR_LOAD_COLUMNS		1024

static s64 text_number(struct timeline_page *page, const char *text, size_t len)
{
	const char *name = names__add(page->texts, text, len);

	page->has_failed |= !name;
	return name ? name__number(name) : 0;
}

s64 timeline_page__text(struct timeline_page *page, const char *text)
{
	return text ? text_number(page, text, strlen(text)) : 0;
}

/* The stack of an interrupt is the start of another, so its last frame tells it apart. */
s64 timeline_page__stack(struct timeline_page *page, const struct stack *stack)
{
	struct share *share = stack ? tally__add(&page->stacks, stack->frames + stack->nr_frames, 0,
						 NULL) : NULL;

	page->has_failed |= stack && !share;
	if (share && share->count == 1) {
		packed__add(&page->stack_table, timeline_page__text(page, stack->function),
			    stack->nr_frames);
		for (u32 i = stack->nr_frames; i--;)
			packed__add(&page->stack_table,
				    timeline_page__text(page, stack->frames[i].name));
	}
	return share ? share - page->stacks.shares + 1 : 0;
}

s64 timeline_page__thread(struct timeline_page *page, const struct model_thread *thread)
{
	const struct lane *lane = thread ? timeline__lane(page->timeline, thread) : NULL;
	struct share *share;

	if (!thread || lane)
		return lane ? lane - page->timeline->lanes : -1;

	share = tally__add(&page->others, thread, 0, NULL);
	page->has_failed |= !share;
	return share ? (s64)page->timeline->nr_lanes + (share - page->others.shares) : -1;
}

void timeline_page__add_wake(struct timeline_page *page, struct packed *packed,
			     const struct wake *wake, s64 time)
{
	char text[TEXT_MAX];
	struct stack room;

	packed__add(packed, timeline_page__text(page, text__waker(text, wake, time)),
		    timeline_page__thread(page, wake->waker),
		    timeline_page__stack(page, wake->kind == WAKE_TIMER ? NULL :
					 wake__shown_stack(wake, page->timeline->model, &room)));
}

static struct json_object *add_range(const struct timeline *timeline, struct json_object *list,
				     s64 first, s64 last)
{
	struct json_object *row = json__array(list, NULL);

	json__int(row, NULL, first - timeline->first);
	json__int(row, NULL, last - timeline->first);
	return row;
}

/* Realtime is too large for a number of JavaScript. */
static void add_realtime(struct json_object *row, s64 realtime_ns)
{
	char text[TEXT_MAX];

	scnprintf(text, sizeof(text), "%" PRId64, realtime_ns);
	json__text(row, NULL, text);
}

static void add_clocks(const struct timeline *timeline, struct json_object *root)
{
	const struct model *model = timeline->model;
	struct json_object *list = json__array(root, "wall"), *row;

	for (size_t i = 0; i < model->wall.nr_segments; i++) {
		const struct wall_segment *segment = &model->wall.segments[i];

		if (segment->last < timeline->first || segment->first > timeline->last)
			continue;
		row = add_range(timeline, list, segment->first, segment->last);
		add_realtime(row, segment->first_realtime_ns);
		add_realtime(row, segment->last_realtime_ns);
		json__int(row, NULL, segment->offset_s);
		json__bound(row, NULL, segment->bound);
	}

	list = json__array(root, "breaks");
	for (size_t i = 0; i < model->wall.nr_breaks; i++) {
		const struct wall_break *brk = &model->wall.breaks[i];

		row = add_range(timeline, list, max(brk->first, timeline->first),
				min(brk->last, timeline->last));
		json__text(row, NULL, brk->text);
		json__bool(row, NULL, brk->is_minor);
	}

	list = json__array(root, "gaps");
	for (const struct gap *gap = model->losses.at; gap < model->losses.at + model->losses.nr;
	     gap++) {
		if (gap->end > timeline->first && gap->start < timeline->last)
			add_range(timeline, list, max(gap->start, timeline->first),
				  min(gap->end, timeline->last));
	}
	json__text(root, "zone", timeline->zone);
}

/* The time that threads ran in each column, so that the page need not read every lane to open. */
static void add_load(const struct timeline *timeline, struct json_object *root)
{
	s64 width = (timeline->last - timeline->first) / NR_LOAD_COLUMNS + 1;
	struct json_object *list = json__array(root, "load");
	u64 ns[NR_LOAD_COLUMNS] = { };

	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		for (size_t j = 0; j < timeline->lanes[i].nr_pieces; j++) {
			const struct piece *piece = &timeline->lanes[i].pieces[j];
			s64 start = piece->start - timeline->first;
			s64 end = piece->end - timeline->first;

			for (s64 at = start / width;
			     piece__is_on_cpu(piece) && at * width < end; at++)
				ns[at] += min(end, (at + 1) * width) - max(start, at * width);
		}
	}
	json__int(root, "load_column_ns", width);
	for (int i = 0; i < NR_LOAD_COLUMNS; i++)
		json__int(list, NULL, ns[i]);
}

/* What perf clocks slowest says before its first request, and the words of every note. */
static void add_preamble(const struct slowest *slowest, struct json_object *root)
{
	struct json_object *list = json__array(root, "note_texts"), *json;

	for (int note = 0; note < NOTE_NR; note++) {
		json = json__object(list, NULL);
		json__text(json, "name", slowest_notes[note].name);
		json__text(json, "text", slowest_notes[note].text);
		json__bool(json, "holds", slowest->notes & BIT_ULL(note));
	}

	list = json__array(root, "ordinary_ns");
	for (enum thread_state state = 0; slowest->nr_ordinary && state < STATE_UNKNOWN; state++)
		json__int(list, NULL, slowest__ordinary_ns(slowest, state));
	json__text(root, "host", slowest->model->host);
}

static void add_pieces(struct timeline_page *page, struct packed *packed, const struct lane *lane)
{
	const struct timeline *timeline = page->timeline;
	struct model *model = timeline->model;
	s64 end = timeline->first;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		const struct piece *piece = &lane->pieces[i];
		const struct slice *wait = piece->wait;

		packed__add(packed, piece->start - end, piece->end - piece->start, piece->state,
			    timeline_page__stack(page, piece->stack), !!wait);
		end = piece->end;
		if (!wait)
			continue;

		timeline_page__add_wake(page, packed, wait->wake, piece->end);
		packed__add(packed, wait->wait == WAIT_FUTEX, !wait->wake->waker ? 0 :
			    piece->start - path__start_of_retries(wait, timeline->first));
	}

	for_each_sample(sample, &lane->events, 0, INT64_MAX) {
		const struct stack *stack = stacks__get(model->stacks, sample->stack_ref);

		packed__add(packed, sample->time - timeline->first,
			    timeline_page__text(page, names__at(model->names, sample->value)),
			    timeline_page__stack(page, stack->shown));
	}

	end = timeline->first;
	for (size_t i = 0; i < lane->nr_sums; i++) {
		const struct slice *slice = lane->sums[i];
		const u64 *ns = model_thread__sum(lane->thread, slice)->ns;

		packed__add(packed, slice->start - end, slice__end(slice) - slice->start,
			    ns[STATE_RUNNING], ns[STATE_BLOCKED], ns[STATE_RUNNABLE]);
		end = slice__end(slice);
	}
}

static void add_entries(struct timeline_page *page, struct packed *packed, const struct lane *lane)
{
	s64 start = page->timeline->first;
	const struct kept_span *slowest;

	requests__slowest(page->timeline->requests, &slowest);
	packed__add(packed, lane->nr_entries);
	for (size_t i = 0; i < lane->nr_entries; i++) {
		const struct lane_entry *entry = &lane->entries[i];
		s64 text = text_number(page, entry->text, name__len(entry->text));

		packed__add(packed, entry->start - start, entry->end - entry->start,
			    entry->request ? entry->request - slowest : -1,
			    timeline_page__text(page, entry->label), text,
			    timeline_page__text(page, entry->name),
			    timeline_page__text(page, entry->source), entry->line,
			    entry->bound <= INT64_MAX ? (s64)entry->bound : -1);
		start = entry->start;
	}
}

/* All that it takes to lay out @lane, whose pieces are at @offset. */
static void add_lane(struct timeline_page *page, struct packed *packed, const struct lane *lane,
		     size_t offset)
{
	const struct model_thread *thread = lane->thread;
	const struct timeline *timeline = page->timeline;
	s64 start = timeline->last, end = timeline->first, running_ns = 0;
	u32 depth = 0;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		const struct piece *piece = &lane->pieces[i];

		start = min(start, piece->start);
		end = piece->end;
		running_ns += piece__is_on_cpu(piece) ? piece->end - piece->start : 0;
		depth = max(depth, piece->stack ? piece->stack->nr_frames : 0);
	}
	if (lane->nr_sums) {
		start = min(start, lane->sums[0]->start);
		end = max(end, slice__end(lane->sums[lane->nr_sums - 1]));
	}
	if (lane->events.nr) {
		start = min(start, lane->events.at->time);
		end = max(end, lane->events.at[lane->events.nr - 1].time);
	}

	packed__add(packed, lane->pid, lane->tid, timeline_page__text(page, lane->name),
		    start - timeline->first, end - timeline->first, running_ns, depth,
		    timeline_page__thread(page, thread ? thread->parent : NULL),
		    timeline__offset_ns(timeline, thread ? thread->born : 0), offset,
		    lane->nr_pieces, lane->events.nr, lane->nr_sums, thread && thread->is_outsider);
	add_entries(page, packed, lane);
}

/* A label is often the end of its line, which comes just before it. Then it is only -length. */
static void add_texts(const struct timeline_page *page, struct packed *packed)
{
	const char *last = "";
	size_t last_len = 0;

	for (size_t i = 0; i < names__nr(page->texts); i++) {
		const char *text = names__at(page->texts, i);
		size_t len = name__len(text);

		if (len && len <= last_len && !memcmp(last + last_len - len, text, len))
			packed__add(packed, -(s64)len);
		else
			packed__text(packed, text, len);
		last = text;
		last_len = len;
	}
}

static int print_member(FILE *out, const char *key, struct packed *packed)
{
	fprintf(out, ",\n\"%s\":", key);
	return packed__print(packed, out);
}

/* The tables come last, since all else adds to them. */
static int print_data(FILE *out, void *data)
{
	struct timeline_page *page = data;
	const struct timeline *timeline = page->timeline;
	struct json_object *about = json__object(NULL, NULL), *list = json__array(about, "others");
	struct packed lanes = { }, pieces = { }, texts = { };
	char text[TEXT_MAX];
	int err;

	timeline_page__text(page, "");
	fputc('{', out);
	err = timeline_page__print_answers(page, out);

	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		add_lane(page, &lanes, &timeline->lanes[i], pieces.size);
		add_pieces(page, &pieces, &timeline->lanes[i]);
	}
	add_texts(page, &texts);
	err = print_member(out, "lanes", &lanes) ?: err;
	err = print_member(out, "pieces", &pieces) ?: err;
	err = print_member(out, "stacks", &page->stack_table) ?: err;
	err = print_member(out, "texts", &texts) ?: err;

	for_each_share(share, &page->others)
		json__text(list, NULL, text__thread(text, share->key, CLOCK_TIME_MAX));
	timeline__add_origin(timeline, about);
	json__int(about, "length", timeline->last - timeline->first);
	add_clocks(timeline, about);
	add_load(timeline, about);
	add_preamble(timeline->slowest, about);
	fputs(",\n\"about\":", out);
	err = json__print(out, about, false) ?: err;
	fputs("}\n", out);
	return page->has_failed ? -ENOMEM : err;
}

int timeline__write_html(FILE *file, void *timeline)
{
	struct timeline_page page = { .timeline = timeline, .texts = names__new() };
	int err = -ENOMEM;

	if (page.texts)
		err = html__write(file, timeline_page_start, timeline_page_end, print_data, &page);
	tally__exit(&page.stacks);
	tally__exit(&page.others);
	names__delete(page.texts);
	return err;
}
