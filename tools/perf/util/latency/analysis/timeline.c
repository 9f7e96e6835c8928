// SPDX-License-Identifier: GPL-2.0
/* The lanes of a timeline, and the spans and instants on them. */
#include <errno.h>
#include <stdio.h>
#include <clocks/array.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "timeline.h"

#define MAX_LABEL	160
/* A JavaScript number holds nanoseconds up to here. */
#define MAX_EXACT_NS	((s64)BIT_ULL(53))

const char *timeline__file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return !strcmp(path, "-") ? "standard input" : slash && slash[1] ? slash + 1 : path;
}

/* @key is a thread, a log's path, or a small number for an id that has no thread. */
static struct lane *findnew_lane(struct timeline *timeline, const void *key, struct lane new)
{
	struct share *share = tally__add(&timeline->lane_index, key, 0, NULL);

	if (!share || (share->count == 1 && !array__push(timeline->lanes, timeline->nr_lanes)))
		return NULL;
	if (share->count == 1)
		timeline->lanes[timeline->nr_lanes - 1] = new;
	return &timeline->lanes[share - timeline->lane_index.shares];
}

static struct lane *lane_of_thread(struct timeline *timeline, const struct model_thread *thread)
{
	return findnew_lane(timeline, thread, (struct lane) {
		.pid = thread->pid, .tid = thread->tid, .thread = thread,
		.name = model_thread__name(thread, CLOCK_TIME_MAX) ?: "",
	});
}

static struct lane *lane_of_span(struct timeline *timeline, const struct span *span,
				 const char *source)
{
	s32 pid = span->ids.pid > 0 ? span->ids.pid : -1, tid = span->ids.tid;
	const struct model_thread *leader = model__thread(timeline->model, pid, span->end);
	const char *name = leader && tid <= 0 ? model_thread__name(leader, span->end) : NULL;
	uintptr_t id = tid > 0 ? 2UL * tid + 1 : 4UL * pid + 2;

	return findnew_lane(timeline, pid > 0 || tid > 0 ? (const void *)id : source,
			    (struct lane) { pid, tid > 0 ? tid : -1, .name = name ?: source });
}

/* The lane says whose line it is, so leave out a leading "pid=12", "tid=12" or "[12]". */
static const char *skip_ids(const char *text)
{
	for (;;) {
		size_t prefix, digits;

		text += strspn(text, " \t");
		prefix = strstarts(text, "pid=") || strstarts(text, "tid=") ? 4 : *text == '[';
		digits = prefix ? strspn(text + prefix, "0123456789") : 0;
		if (!digits || !strstarts(text + prefix + digits, prefix == 1 ? "] " : " "))
			return text;
		text += prefix + digits + 1;
	}
}

/* Without a name, the start of the message, up to a whole character. */
static const char *label_of(struct model *model, const struct span *span)
{
	const char *text = span->text + span->message;
	size_t len;

	if (span->name)
		return model__name(model, span->name);

	text = span->ids.pid > 0 || span->ids.tid > 0 ? skip_ids(text) : text + strspn(text, " \t");
	len = strcspn(text, "\n");
	if (len > MAX_LABEL) {
		for (len = MAX_LABEL; len > MAX_LABEL - 3 && (text[len] & 0xc0) == 0x80;)
			len--;
	}
	return names__add(model->names, text, len);
}

/* Half a span of markers shows as an instant, which says what it is. */
static const char *text_of(struct model *model, const struct span *span)
{
	char text[512];

	if (span->has_duration || (span->role != MARKER_BEGIN && span->role != MARKER_END))
		return names__add(model->names, span->text, span->text_len);

	scnprintf(text, sizeof(text), "%.*s: %s", (int)span->text_len, span->text,
		  span->role == MARKER_BEGIN ? "begins, and has no end" :
					       "ends, and has no beginning");
	return model__name(model, text);
}

/* @request is NULL for an instant. */
static int add_entry(struct timeline *timeline, const struct span *span,
		     const struct kept_span *request)
{
	struct owner owner = { .start = span->start, .end = span->end, .bound = span->bound };
	struct model *model = timeline->model;
	const char *source = model__name(model, timeline__file_name(span->source));
	struct lane_entry *entry;
	struct lane *lane;

	if (request && !span->is_global)
		owner = request->owner;
	if (!source || (!request && !span->is_global && owner__find(&owner, model, span)))
		return -ENOMEM;
	if (owner.thread ? !timeline->wants(owner.thread->pid, owner.thread->tid) :
			   !timeline->wants(span->ids.pid, span->ids.tid))
		return 0;

	/* Take in all of it that the recorder can have seen, and at least one of its ends. */
	if (timeline->least < timeline->most) {
		s64 first = clamp(timeline->least, owner.start, owner.end);
		s64 last = clamp(timeline->most, owner.start, owner.end);

		timeline->first = min(timeline->first, first);
		timeline->last = max(timeline->last, last);
	}
	if (owner.end < timeline->first || owner.start > timeline->last)
		return 0;

	lane = owner.thread ? lane_of_thread(timeline, owner.thread) :
			      lane_of_span(timeline, span, source);
	entry = lane ? array__push(lane->entries, lane->nr_entries) : NULL;
	if (!entry)
		return -ENOMEM;

	*entry = (struct lane_entry) {
		.start = owner.start, .end = owner.end, .bound = owner.bound, .line = span->line,
		.label = label_of(model, span), .text = text_of(model, span), .source = source,
		.name = request ? model__name(model, timeline->name_of(span)) : NULL,
		.request = request, .is_inferred = owner.thread && owner.basis != OWNER_NAMED,
	};
	return entry->label && entry->text && (entry->name || !request) ? 0 : -ENOMEM;
}

int timeline__begin(struct timeline *timeline)
{
	/* The options are the defaults of that command, since they decide what is ordinary. */
	struct slowest_options options = { .nr_wanted = 5 };

	timeline->requests = requests__new(SIZE_MAX);
	timeline->longest = requests__new(options.nr_wanted);
	timeline->slowest = slowest__new(timeline->model, timeline->longest, options);
	return timeline->requests && timeline->longest && timeline->slowest ? 0 : -ENOMEM;
}

static bool meets(const struct timeline *timeline, const struct span *span, u64 bound)
{
	return timeline->least < timeline->most ||
	       (time_after(span->end, bound) >= timeline->first &&
		time_before(span->start, bound) <= timeline->last);
}

int timeline__add_span(void *data, const struct span *span)
{
	struct timeline *timeline = data;

	if (!span->has_duration)
		return add_entry(timeline, span, NULL);
	if (requests__add(timeline->longest, span, meets(timeline, span, 0)))
		return -ENOMEM;
	if (!meets(timeline, span, span->bound) || !timeline->wants(span->ids.pid, span->ids.tid))
		return 0;
	return requests__add(timeline->requests, span, true);
}

int timeline__add_lanes(struct timeline *timeline)
{
	struct model *model = timeline->model;
	const struct kept_span *kept;
	size_t nr;

	if (requests__finish(timeline->longest, model) ||
	    requests__finish(timeline->requests, model))
		return -ENOMEM;

	nr = requests__slowest(timeline->requests, &kept);
	for (size_t i = 0; i < nr; i++) {
		if (add_entry(timeline, kept[i].span, &kept[i]))
			return -ENOMEM;
	}

	/* A single instant needs some width too. */
	if (timeline->last == timeline->first)
		timeline->last += NSEC_PER_USEC;

	for (size_t i = 0; i < model->nr_threads; i++) {
		const struct model_thread *thread = model->threads[i];

		if ((thread->first_seen || thread->nr_sums) &&
		    timeline->wants(thread->pid, thread->tid) && !lane_of_thread(timeline, thread))
			return -ENOMEM;
	}
	return 0;
}

static int outermost_first(const void *left, const void *right)
{
	const struct lane_entry *a = left, *b = right;

	return earliest_first(&a->start, &b->start) ?: earliest_first(&b->end, &a->end) ?:
	       (a->line > b->line) - (a->line < b->line);
}

static int by_ids(const void *left, const void *right)
{
	const struct lane *a = left, *b = right;
	s64 births[2] = { a->thread ? a->thread->born : 0, b->thread ? b->thread->born : 0 };

	return a->pid - b->pid ?: a->tid - b->tid ?: earliest_first(&births[0], &births[1]) ?:
	       strcmp(a->name, b->name);
}

void timeline__note(struct timeline *timeline, const char *text)
{
	for (size_t i = 0; i < timeline->nr_notes; i++) {
		if (timeline->notes[i] == text)
			return;
	}
	if (timeline->nr_notes < TIMELINE_MAX_NOTES)
		timeline->notes[timeline->nr_notes++] = text;
}

static void note(struct timeline *timeline, bool holds, const char *text)
{
	if (holds)
		timeline__note(timeline, text);
}

void timeline__finish(struct timeline *timeline)
{
	struct model *model = timeline->model;
	size_t kept = 0;

	for (size_t i = 0; i < model->wall.nr_breaks; i++) {
		const struct wall_break *brk = &model->wall.breaks[i];

		if (brk->last >= timeline->first && brk->first <= timeline->last)
			model->wall.breaks[kept++] = *brk;
	}
	model->wall.nr_breaks = kept;

	kept = 0;
	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		struct lane *lane = &timeline->lanes[i];

		if (lane->nr_entries)
			qsort(lane->entries, lane->nr_entries, sizeof(*lane->entries),
			      outermost_first);
		if (lane->nr_pieces || lane->nr_sums || lane->events.nr || lane->nr_entries)
			timeline->lanes[kept++] = *lane;
	}
	timeline->nr_lanes = kept;
	if (kept)
		qsort(timeline->lanes, kept, sizeof(*timeline->lanes), by_ids);

	note(timeline, !model->has_switches,
	     "The recording has no context switches, so blocked time is not shown. 'perf clocks record' records them.");
	note(timeline, model->rebuilt_file,
	     "A file was rebuilt after the recording, so its functions have no names.");
	note(timeline, model->wall.has_unplaced_breaks,
	     "Some clock breaks have no place on the samples' clock. 'perf clocks info' lists them.");
	note(timeline, !model->wall.nr_segments,
	     "The wall clock is unknown. Record with --clocks, or give --clock-ref.");
	note(timeline, model->wall.nr_segments && model->wall.has_reference,
	     "The wall clock rests on a reference point: a step of the clock or a suspend would go unseen.");
	note(timeline, timeline->last - timeline->first > MAX_EXACT_NS,
	     "The recording spans over 104 days, so viewers round its times by up to a microsecond.");
}

const struct lane *timeline__lane(const struct timeline *timeline,
				  const struct model_thread *thread)
{
	const struct lane key = {
		thread->pid, thread->tid, .thread = thread,
		.name = model_thread__name(thread, CLOCK_TIME_MAX) ?: "",
	};

	return bsearch(&key, timeline->lanes, timeline->nr_lanes, sizeof(key), by_ids);
}

void timeline__exit(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		free(timeline->lanes[i].pieces);
		free(timeline->lanes[i].sums);
		free(timeline->lanes[i].entries);
	}
	free(timeline->lanes);
	tally__exit(&timeline->lane_index);
	slowest__delete(timeline->slowest);
	requests__delete(timeline->longest);
	requests__delete(timeline->requests);
}
