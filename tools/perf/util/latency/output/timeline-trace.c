// SPDX-License-Identifier: GPL-2.0
/*
 * The timeline as Chrome trace JSON.
 *
 * A slice is a "B" and an "E" event. With "X" events a viewer adds a duration in
 * floating point, and a slice then seems to end just after its neighbour starts.
 */
#include <errno.h>
#include <stdlib.h>
#include <clocks/text.h>
#include <linux/kernel.h>

#include "util/latency/analysis/timeline-explain.h"
#include "json.h"
#include "text.h"
#include "timeline.h"

/* Tracks that are no thread get ids that no thread can have: PID_MAX_LIMIT and up. */
#define FIRST_OWN_ID	(4 * 1024 * 1024)

struct writer {
	FILE *out;
	const struct timeline *timeline;
	/* The track at hand. */
	s32 pid, tid;
	s32 next_own_id;
	u64 nr_events;
	/* The arrows so far, each as a struct flow. */
	struct names *flows;
	int err;
};

/* With a NULL @category it is metadata. */
static struct json_object *new_event(struct writer *writer, const char *phase, s64 time,
				     const char *category, const char *name)
{
	struct json_object *event = json__object(NULL, NULL);

	json__text(event, "ph", phase);
	json__int(event, "pid", writer->pid);
	json__int(event, "tid", writer->tid);
	json__thousandths(event, "ts", timeline__offset_ns(writer->timeline, time));
	if (category)
		json__text(event, "cat", category);
	json__text(event, "name", name);
	return event;
}

/* An instant, which shows on its track or across all. Returns its arguments. */
static struct json_object *add_scope(struct json_object *event, bool is_global)
{
	json__text(event, "s", is_global ? "g" : "t");
	return json__object(event, "args");
}

/* Events are printed one by one, so that only one is ever held as JSON. */
static void print_event(struct writer *writer, struct json_object *event)
{
	fputs(writer->nr_events++ ? ",\n" : "\n", writer->out);
	writer->err = json__print(writer->out, event, false);
}

static void name_track(struct writer *writer, const char *what, const char *name)
{
	struct json_object *event = new_event(writer, "M", 0, NULL, what);

	json__text(json__object(event, "args"), "name", name);
	print_event(writer, event);
}

static void add_wall_clock(const struct timeline *timeline, s64 time, struct json_object *json)
{
	char text[TEXT_MAX];
	u64 bound;
	const char *date = text__wall_clock(text, &timeline->model->wall, time, &bound);

	json__text(json, "wall_clock", date);
	if (date)
		json__bound(json, "wall_clock_bound_ns", bound);
}

void timeline__add_origin(const struct timeline *timeline, struct json_object *json)
{
	char text[CLOCK_TEXT_MAX];
	struct json_object *notes;

	*clock_text__seconds(text, timeline->first, 9) = '\0';
	json__text(json, "recording", timeline->title);
	json__text(json, "clock", clk__name(timeline->model->wall.clk));
	json__text(json, "origin", text);
	add_wall_clock(timeline, timeline->first, json);
	notes = json__array(json, "notes");
	for (size_t i = 0; i < timeline->nr_notes; i++)
		json__text(notes, NULL, timeline->notes[i]);
}

/* The slices of a piece are its frames and then, unless a sample saw it run, its state. */
static u32 nr_frames(const struct piece *piece)
{
	return piece->stack ? piece->stack->nr_frames : 0;
}

static u32 nr_slices(const struct piece *piece)
{
	return nr_frames(piece) + (!piece__is_on_cpu(piece) || !piece->stack);
}

static const char *slice_name(const struct piece *piece, u32 depth)
{
	static const char * const states[] = {
		[STATE_RUNNING] = "[running]", [STATE_BLOCKED] = "[blocked]",
		[STATE_RUNNABLE] = "[runnable]", [STATE_UNKNOWN] = "[running]",
	};

	return depth < nr_frames(piece) ? piece->stack->frames[nr_frames(piece) - 1 - depth].name :
					  states[piece->state];
}

/* speedscope pairs an end with its beginning by name and arguments, so both have both. */
static void print_slice(struct writer *writer, const char *phase, s64 time,
			const struct piece *piece, u32 depth)
{
	bool is_state = depth == nr_frames(piece);
	struct json_object *event = new_event(writer, phase, time, is_state ? "state" : "stack",
					      slice_name(piece, depth));

	if (is_state && piece->wait) {
		struct json_object *args = json__object(event, "args");
		const struct wake *wake = piece->wait->wake;
		char text[TEXT_MAX];
		struct stack room;

		json__text(args, "woken_by", text__waker(text, wake, piece->end));
		json__frames(args, "waker_stack",
			     wake__shown_stack(wake, writer->timeline->model, &room));
	}
	print_event(writer, event);
}

/* End the slices of @last and begin those of @next, but for the frames that go on. */
static void change_slices(struct writer *writer, const struct piece *last, const struct piece *next)
{
	bool touches = last && next && last->end == next->start, is_tie = false;
	u32 kept = 0;

	while (touches && kept < nr_frames(last) && kept < nr_frames(next) &&
	       slice_name(last, kept) == slice_name(next, kept))
		kept++;

	for (u32 depth = last ? nr_slices(last) : 0; depth-- > kept;) {
		print_slice(writer, "E", last->end, last, depth);
		is_tie |= touches && kept < nr_slices(next) &&
			  slice_name(last, depth) == slice_name(next, kept);
	}

	/* speedscope takes an end and a beginning of one name and time for an empty slice. */
	for (u32 depth = kept; next && depth < nr_slices(next); depth++)
		print_slice(writer, "B", next->start + is_tie, next, depth);
}

static void print_thread(struct writer *writer, const struct lane *lane)
{
	struct model *model = writer->timeline->model;
	const struct piece *last = NULL;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		change_slices(writer, last, &lane->pieces[i]);
		last = &lane->pieces[i];
	}
	change_slices(writer, last, NULL);

	for_each_sample(sample, &lane->events, 0, INT64_MAX) {
		struct json_object *event = new_event(writer, "i", sample->time, "sample",
						      names__at(model->names, sample->value));

		json__frames(add_scope(event, false), "stack",
			     stacks__get(model->stacks, sample->stack_ref)->shown);
		print_event(writer, event);
	}
}

/* Start the track @tid, beside that of @lane. */
static void add_track(struct writer *writer, const struct lane *lane, s32 tid, const char *what)
{
	char title[128];

	if (lane->tid > 0)
		scnprintf(title, sizeof(title), "%.80s %d: %s", lane->name, lane->tid, what);
	else
		scnprintf(title, sizeof(title), "%.80s: %s", lane->name, what);
	writer->tid = tid;
	name_track(writer, "thread_name", title);
}

/* Each lane has two ids set aside: one for a thread that reuses an id, and then one for sums. */
static s32 own_id(const struct timeline *timeline, const struct lane *lane)
{
	return FIRST_OWN_ID + 1 + 2 * (lane - timeline->lanes);
}

/* On the thread's own track, they would be the outermost frame of its samples. */
static void print_sums(struct writer *writer, const struct lane *lane)
{
	if (lane->nr_sums)
		add_track(writer, lane, own_id(writer->timeline, lane) + 1, "short waits");

	for (size_t i = 0; i < lane->nr_sums; i++) {
		const struct slice *slice = lane->sums[i];
		s64 start = max(slice->start, writer->timeline->first);
		s64 end = min(slice__end(slice), writer->timeline->last);
		bool is_tie = i && lane->sums[i - 1] + 1 == slice;
		u64 ns[STATE_NR] = { };

		model_thread__split(lane->thread, start, end, ns);
		for (int is_end = 0; is_end < 2; is_end++) {
			struct json_object *event = new_event(writer, is_end ? "E" : "B",
							      is_end ? end : start + is_tie, "sum",
							      "[many short runs and waits]");

			json__split(json__object(event, "args"), ns, STATE_NR);
			print_event(writer, event);
		}
	}
}

static void print_entry(struct writer *writer, const char *phase, const struct lane_entry *entry)
{
	const struct timeline *timeline = writer->timeline;
	struct json_object *event = new_event(writer, phase,
					      *phase == 'E' ? entry->end : entry->start,
					      entry->request ? "span" : "line", entry->label);
	struct json_object *args = entry->request ? json__object(event, "args") :
						    add_scope(event, false);
	u64 ns[STATE_NR] = { };

	json__bytes(args, "text", entry->text, name__len(entry->text));
	json__text(args, "source", entry->source);
	json__int(args, "line", entry->line);
	json__bound(args, "bound_ns", entry->bound);
	if (entry->start < timeline->first || entry->end > timeline->last)
		json__int(args, "uncut_duration_ns", entry->end - entry->start);
	if (entry->request) {
		owner__split(&entry->request->owner, ns);
		json__split(args, ns, STATE_NR);
	}
	if (entry->is_inferred)
		json__bool(args, "thread_is_inferred", true);
	add_wall_clock(timeline, entry->start, args);
	print_event(writer, event);
}

/*
 * Print those of the @nr entries in @todo that nest, and leave the others there.
 * Returns how many those are. @open has room for @nr.
 */
static size_t print_nesting(struct writer *writer, const struct lane_entry **todo, size_t nr,
			    const struct lane_entry **open)
{
	size_t depth = 0, nr_left = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct lane_entry *entry = todo[i];

		while (depth && open[depth - 1]->end <= entry->start)
			print_entry(writer, "E", open[--depth]);

		if (depth && entry->end > open[depth - 1]->end) {
			todo[nr_left++] = entry;
		} else if (entry->request) {
			print_entry(writer, "B", entry);
			open[depth++] = entry;
		} else {
			print_entry(writer, "i", entry);
		}
	}
	while (depth)
		print_entry(writer, "E", open[--depth]);
	return nr_left;
}

/* Spans need not nest with stacks or with each other, so they get as many tracks as it takes. */
static void print_entries(struct writer *writer, const struct lane *lane)
{
	size_t nr = lane->nr_entries;
	const struct lane_entry **todo = calloc(2 * nr + 1, sizeof(*todo));

	if (!todo) {
		writer->err = -ENOMEM;
		return;
	}
	for (size_t i = 0; i < nr; i++)
		todo[i] = &lane->entries[i];

	while (nr) {
		add_track(writer, lane, writer->next_own_id++, "spans");
		nr = print_nesting(writer, todo, nr, todo + lane->nr_entries);
	}
	free(todo);
}

/* Viewers know a thread by its id, so one that reuses an id gets a track of its own. */
static void choose_track(struct writer *writer, const struct lane *lane)
{
	writer->pid = lane->pid > 0 ? lane->pid : FIRST_OWN_ID;
	writer->tid = lane->tid > 0 ? lane->tid : writer->pid;
	if (lane->thread && lane->thread->earlier)
		writer->tid = own_id(writer->timeline, lane);
}

static void print_lane(struct writer *writer, const struct lane *lane)
{
	const struct model_thread *thread = lane->thread;
	bool is_new = lane->pid != writer->pid;
	char text[TEXT_MAX];

	choose_track(writer, lane);
	if (is_new && lane->pid > 0)
		name_track(writer, "process_name",
			   (thread ? model_thread__name(thread->leader, CLOCK_TIME_MAX) : NULL) ?:
			   lane->name);
	if (thread)
		name_track(writer, "thread_name",
			   thread->earlier ? text__thread(text, thread, CLOCK_TIME_MAX) :
					     lane->name);
	print_thread(writer, lane);
	print_sums(writer, lane);
	print_entries(writer, lane);
}

/* An arrow from the nanosecond before @time to @time. It is compared byte by byte. */
struct flow {
	s64 time;
	struct {
		s32 pid, tid;
	} tracks[2];
};

/* Choose a track of @thread that has a slice at @time, without which a viewer drops a flow. */
static bool find_slice(struct writer *writer, const struct model_thread *thread, s64 time)
{
	const struct timeline *timeline = writer->timeline;
	const struct lane *lane = timeline__lane(timeline, thread);
	size_t nr;

	if (!lane || time < timeline->first || time >= timeline->last)
		return false;

	choose_track(writer, lane);
	if (model_thread__slice(thread, time)->sum) {
		writer->tid = own_id(timeline, lane) + 1;
		return true;
	}
	nr = count_before(lane->pieces, lane->nr_pieces, sizeof(*lane->pieces), time + 1);
	return nr && lane->pieces[nr - 1].end > time;
}

/* Paths share arrows. Each is printed once, and names the slowest span that has it. */
static int print_flow(struct writer *writer, const struct span *span, const struct step *step,
		      bool is_wake)
{
	size_t id = names__nr(writer->flows) + 1;
	struct flow flow = { .time = step->end };

	for (int is_end = 0; is_end < 2; is_end++) {
		if (!find_slice(writer, step[is_end].thread, flow.time - !is_end))
			return 0;
		flow.tracks[is_end].pid = writer->pid;
		flow.tracks[is_end].tid = writer->tid;
	}
	if (!names__add(writer->flows, &flow, sizeof(flow)))
		return -ENOMEM;

	for (int is_end = 0; is_end < 2 && names__nr(writer->flows) == id; is_end++) {
		struct json_object *event, *args;

		writer->pid = flow.tracks[is_end].pid;
		writer->tid = flow.tracks[is_end].tid;
		event = new_event(writer, is_end ? "f" : "s", flow.time - !is_end, "critical_path",
				  is_wake ? "wakes" : "waits for");
		json__int(event, "id", id);
		if (is_end)
			json__text(event, "bp", "e");
		args = json__object(event, "args");
		json__text(args, "source", timeline__file_name(span->source));
		json__int(args, "line", span->line);
		print_event(writer, event);
	}
	return writer->err;
}

static int print_path(void *writer, struct explanation *explanation)
{
	const struct span *span = explanation->finding.verdict.request->span;
	const struct path *path = explanation__join_steps(explanation);
	int err = 0;

	for (size_t i = 0; !err && i < path->nr_steps; i++) {
		enum handover handover = step__handover(&path->steps[i], path);

		if (handover != HANDOVER_NONE)
			err = print_flow(writer, span, &path->steps[i], handover == HANDOVER_WAKE);
	}
	return err;
}

static void print_clocks(struct writer *writer)
{
	const struct timeline *timeline = writer->timeline;
	const struct model *model = timeline->model;
	struct json_object *event = new_event(writer, "i", timeline->first, "origin", "origin");

	timeline__add_origin(timeline, add_scope(event, false));
	print_event(writer, event);

	for (size_t i = 0; i < model->wall.nr_breaks; i++) {
		const struct wall_break *brk = &model->wall.breaks[i];
		struct json_object *args;

		event = new_event(writer, "i", brk->last, "break", brk->text);
		args = add_scope(event, !brk->is_minor);
		json__int(args, "earlier_by_at_most_ns", brk->last - brk->first);
		add_wall_clock(timeline, brk->last, args);
		print_event(writer, event);
	}

	for (size_t i = 0; i < 2 * model->losses.nr; i++) {
		const struct gap *gap = &model->losses.at[i / 2];
		char id[TEXT_MAX];

		if (gap->end <= timeline->first || gap->start >= timeline->last)
			continue;
		event = new_event(writer, i % 2 ? "e" : "b", i % 2 ? gap->end : gap->start, "lost",
				  "records lost");
		scnprintf(id, sizeof(id), "%#zx", i / 2 + 1);
		json__text(json__object(event, "id2"), "local", id);
		print_event(writer, event);
	}
}

int timeline__write_trace(FILE *out, void *data)
{
	struct timeline *timeline = data;
	struct writer writer = {
		.out = out, .timeline = timeline, .pid = FIRST_OWN_ID, .tid = FIRST_OWN_ID,
		.next_own_id = own_id(timeline, timeline->lanes + timeline->nr_lanes),
	};
	struct json_object *origin;

	/* With a "cat" in the first event, speedscope would take the file for Chrome's own. */
	fputs("{\"traceEvents\":[", out);
	name_track(&writer, "process_name", "recording");
	name_track(&writer, "thread_name", "clocks");
	print_clocks(&writer);
	for (size_t i = 0; !writer.err && i < timeline->nr_lanes && !ferror(out); i++)
		print_lane(&writer, &timeline->lanes[i]);

	/* Flows come last, so that a slice which begins at the same time is open by then. */
	writer.flows = names__new();
	if (!writer.err && !ferror(out))
		writer.err = writer.flows ? timeline__explain(timeline, print_path, &writer) :
					    -ENOMEM;
	names__delete(writer.flows);
	if (writer.err)
		return writer.err;

	fputs("\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":", out);
	origin = json__object(NULL, NULL);
	timeline__add_origin(timeline, origin);
	writer.err = json__print(out, origin, false);
	fputs("}\n", out);
	return writer.err;
}
