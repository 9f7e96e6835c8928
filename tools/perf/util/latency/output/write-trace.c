// SPDX-License-Identifier: GPL-2.0
/*
 * The chart as Chrome trace JSON.
 *
 * A slice is a "B" and an "E" event. With "X" events a viewer adds a duration in
 * floating point, and a slice then seems to end just after its neighbour starts.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <clocks/text.h>

#include "util/latency/input/pass.h"
#include "util/latency/input/log/log.h"
#include "util/clocks/recording.h"
#include "write.h"

/* Tracks that are no thread get ids that no thread can have: PID_MAX_LIMIT and up. */
#define FIRST_OWN_ID	(4 * 1024 * 1024)

struct writer {
	FILE *out;
	const struct chart *chart;
	/* The track at hand. */
	s32 pid, tid;
	s32 next_own_id;
	/* The name of the slice that ends a stack, by state. */
	u32 state_name[STATE_UNKNOWN];
};

/* Leaves the event open. */
static void start_event(struct writer *writer, char phase, s64 time, const char *category, u32 name)
{
	long long ns = chart__offset_ns(writer->chart, time);

	fprintf(writer->out,
		",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%lld.%03d,\"cat\":\"%s\",\"name\":",
		phase, writer->pid, writer->tid, ns / 1000, (int)(ns % 1000), category);
	names__print(&writer->chart->names, name, writer->out);
}

static void name_track(struct writer *writer, const char *what, const char *name)
{
	fprintf(writer->out,
		",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"ts\":0,\"name\":\"%s_name\",\"args\":{\"name\":",
		writer->pid, writer->tid, what);
	log_print_json(writer->out, name, strlen(name));
	fputs("}}", writer->out);
}

static void print_wall_clock(const struct chart *chart, s64 time, FILE *out)
{
	char text[CLOCK_TEXT_MAX];
	struct clock_time wall;

	if (!clock_recording__time(chart->recording, time, -1, CLK_REALTIME, &wall)) {
		fputs("\"wall_clock\":null", out);
		return;
	}
	*clock_text__iso(text, clock_recording__zone(chart->recording), wall.value) = '\0';
	fprintf(out, "\"wall_clock\":\"%s\",\"wall_clock_bound_ns\":", text);
	print_json_bound(out, wall.bound);
}

void chart__print_origin(const struct chart *chart, FILE *out)
{
	enum clk clk = clock_recording__time_clock(chart->recording);
	const char *file = chart__file_name(chart->pass->data.path);
	char text[CLOCK_TEXT_MAX];

	fputs("\"recording\":", out);
	log_print_json(out, file, strlen(file));
	*clock_text__seconds(text, chart->first, 9) = '\0';
	fprintf(out, ",\"clock\":\"%s\",\"origin\":\"%s\",", clk__name(clk), text);
	print_wall_clock(chart, chart->first, out);

	fputs(",\"notes\":[", out);
	for (size_t i = 0; i < chart->nr_notes; i++) {
		fputs(i ? "," : "", out);
		log_print_json(out, chart->notes[i], strlen(chart->notes[i]));
	}
	fputc(']', out);
}

/* Innermost first, as perf clocks slowest has it. */
static void print_stack(struct writer *writer, const char *key, u32 index)
{
	const struct chart_stack *stack = &writer->chart->stacks[index];

	fprintf(writer->out, "\"%s\":[", key);
	for (u32 i = stack->nr_frames; i--;) {
		names__print(&writer->chart->names, stack->frames[i], writer->out);
		fputs(i ? "," : "", writer->out);
	}
	fputc(']', writer->out);
}

/* The slices of a piece are its frames and then, unless a sample saw it run, its state. */
static u32 nr_frames(const struct writer *writer, const struct chart_piece *piece)
{
	return writer->chart->stacks[piece->stack].nr_frames;
}

static u32 nr_slices(const struct writer *writer, const struct chart_piece *piece)
{
	return nr_frames(writer, piece) + (piece->state != STATE_RUNNING || !piece->stack);
}

static u32 slice_name(const struct writer *writer, const struct chart_piece *piece, u32 depth)
{
	const struct chart_stack *stack = &writer->chart->stacks[piece->stack];

	return depth < stack->nr_frames ? stack->frames[depth] : writer->state_name[piece->state];
}

/* speedscope pairs an end with its beginning by name and arguments, so both have both. */
static void print_slice(struct writer *writer, char phase, s64 time,
			const struct chart_piece *piece, u32 depth)
{
	bool is_state = depth == nr_frames(writer, piece);

	start_event(writer, phase, time, is_state ? "state" : "stack",
		    slice_name(writer, piece, depth));
	if (is_state && piece->wait && piece->wait->waker) {
		fputs(",\"args\":{\"woken_by\":", writer->out);
		names__print(&writer->chart->names, piece->wait->waker, writer->out);
		fputc(',', writer->out);
		print_stack(writer, "waker_stack", piece->wait->waker_stack);
		fputc('}', writer->out);
	}
	fputc('}', writer->out);
}

/* End the slices of @last and begin those of @next, but for the frames that go on. */
static void change_slices(struct writer *writer, const struct chart_piece *last,
			  const struct chart_piece *next)
{
	bool touches = last && next && last->end == next->start, is_tie = false;
	u32 kept = 0;

	while (touches && kept < nr_frames(writer, last) && kept < nr_frames(writer, next) &&
	       slice_name(writer, last, kept) == slice_name(writer, next, kept))
		kept++;

	for (u32 depth = last ? nr_slices(writer, last) : 0; depth-- > kept;) {
		print_slice(writer, 'E', last->end, last, depth);
		is_tie |= touches && kept < nr_slices(writer, next) &&
			  slice_name(writer, last, depth) == slice_name(writer, next, kept);
	}

	/* speedscope takes an end and a beginning of one name and time for an empty slice. */
	for (u32 depth = kept; next && depth < nr_slices(writer, next); depth++)
		print_slice(writer, 'B', next->start + is_tie, next, depth);
}

static void print_pieces(struct writer *writer, const struct chart_lane *lane)
{
	const struct chart_piece *last = NULL;

	for (size_t i = 0; i < lane->nr_pieces; i++) {
		change_slices(writer, last, &lane->pieces[i]);
		last = &lane->pieces[i];
	}
	change_slices(writer, last, NULL);
}

static void print_events(struct writer *writer, const struct chart_samples *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct chart_sample *sample = &events->sample[i];

		start_event(writer, 'i', sample->time, "sample", sample->event);
		fputs(",\"s\":\"t\",\"args\":{", writer->out);
		print_stack(writer, "stack", sample->stack);
		fputs("}}", writer->out);
	}
}

static void print_entry(struct writer *writer, char phase, const struct chart_entry *entry)
{
	const struct chart *chart = writer->chart;
	FILE *out = writer->out;

	start_event(writer, phase, phase == 'E' ? entry->end : entry->start,
		    entry->is_span ? "span" : "line", entry->name);
	fputs(phase == 'i' ? ",\"s\":\"t\",\"args\":{\"text\":" : ",\"args\":{\"text\":", out);
	names__print(&chart->names, entry->text, out);
	fputs(",\"source\":", out);
	names__print(&chart->names, entry->source, out);
	fprintf(out, ",\"line\":%" PRIu64 ",\"bound_ns\":", entry->line);
	print_json_bound(out, entry->bound);
	if (entry->start < chart->first || entry->end > chart->last)
		fprintf(out, ",\"uncut_duration_ns\":%" PRId64, entry->end - entry->start);
	fputc(',', out);
	print_wall_clock(chart, entry->start, out);
	fputs("}}", out);
}

/*
 * Print those of the @nr entries in @todo that nest, and leave the others there.
 * Returns how many those are. @open has room for @nr.
 */
static size_t print_nesting(struct writer *writer, const struct chart_entry **todo, size_t nr,
			    const struct chart_entry **open)
{
	size_t depth = 0, nr_left = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct chart_entry *entry = todo[i];

		while (depth && open[depth - 1]->end <= entry->start)
			print_entry(writer, 'E', open[--depth]);

		if (depth && entry->end > open[depth - 1]->end) {
			todo[nr_left++] = entry;
		} else if (entry->is_span) {
			print_entry(writer, 'B', entry);
			open[depth++] = entry;
		} else {
			print_entry(writer, 'i', entry);
		}
	}
	while (depth)
		print_entry(writer, 'E', open[--depth]);
	return nr_left;
}

/* Spans need not nest with stacks or with each other, so they get as many tracks as it takes. */
static int print_entries(struct writer *writer, const struct chart_lane *lane, const char *name)
{
	size_t nr = lane->nr_entries;
	const struct chart_entry **todo = calloc(2 * nr + 1, sizeof(*todo));

	if (!todo)
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		todo[i] = &lane->entries[i];

	while (nr) {
		char title[128];

		if (lane->tid > 0)
			scnprintf(title, sizeof(title), "%.80s %d: spans", name, lane->tid);
		else
			scnprintf(title, sizeof(title), "%.80s: spans", name);
		writer->tid = writer->next_own_id++;
		name_track(writer, "thread", title);
		nr = print_nesting(writer, todo, nr, todo + lane->nr_entries);
	}
	free(todo);
	return 0;
}

static int print_lane(struct writer *writer, const struct chart_lane *lane)
{
	const char *name = writer->chart->names.name[lane->name]->text;
	s32 pid = lane->pid > 0 ? lane->pid : FIRST_OWN_ID;
	bool is_new = pid != writer->pid;

	writer->pid = pid;
	writer->tid = lane->tid > 0 ? lane->tid : pid;
	if (is_new && lane->pid > 0) {
		const struct timeline *leader = timelines__find(writer->chart->timelines, pid);

		name_track(writer, "process", leader && leader->comm[0] ? leader->comm : name);
	}
	if (lane->thread)
		name_track(writer, "thread", name);

	print_pieces(writer, lane);
	print_events(writer, &lane->events);
	return print_entries(writer, lane, name);
}

static void print_breaks(struct writer *writer)
{
	const struct chart *chart = writer->chart;

	for (size_t i = 0; i < chart->nr_breaks; i++) {
		const struct chart_break *brk = &chart->breaks[i];

		start_event(writer, 'i', brk->last, "break", brk->text);
		fprintf(writer->out,
			",\"s\":\"%c\",\"args\":{\"earlier_by_at_most_ns\":%" PRId64 ",",
			brk->is_minor ? 't' : 'g', brk->last - brk->first);
		print_wall_clock(chart, brk->last, writer->out);
		fputs("}}", writer->out);
	}
}

/* Gaps of several CPUs overlap, so each is an asynchronous slice. */
static void print_gaps(struct writer *writer, u32 name)
{
	const struct chart *chart = writer->chart;

	for (size_t i = 0; i < chart->timelines->nr_gaps; i++) {
		const struct timeline_gap *gap = &chart->timelines->gaps[i];

		if (gap->last <= chart->first || gap->first >= chart->last)
			continue;
		for (int end = 0; end < 2; end++) {
			start_event(writer, "be"[end], end ? gap->last : gap->first, "lost", name);
			fprintf(writer->out, ",\"id2\":{\"local\":\"%#zx\"}}", i + 1);
		}
	}
}

int chart__write_trace(FILE *out, void *data)
{
	struct chart *chart = data;
	struct writer writer = { out, chart, FIRST_OWN_ID, FIRST_OWN_ID, FIRST_OWN_ID + 1, { } };
	u32 origin, lost;
	int err = 0;

	if (chart__name(chart, "[running]", &writer.state_name[STATE_RUNNING]) ||
	    chart__name(chart, "[blocked]", &writer.state_name[STATE_BLOCKED]) ||
	    chart__name(chart, "[runnable]", &writer.state_name[STATE_RUNNABLE]) ||
	    chart__name(chart, "origin", &origin) || chart__name(chart, "records lost", &lost))
		return -ENOMEM;

	/* With a "cat" here, speedscope would take a function called Profile for Chrome's. */
	fprintf(out, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"ts\":0,",
		writer.pid, writer.tid);
	fputs("\"name\":\"process_name\",\"args\":{\"name\":\"recording\"}}", out);
	name_track(&writer, "thread", "clocks");
	start_event(&writer, 'i', chart->first, "origin", origin);
	fputs(",\"s\":\"t\",\"args\":{", out);
	chart__print_origin(chart, out);
	fputs("}}", out);
	print_breaks(&writer);
	print_gaps(&writer, lost);

	for (size_t i = 0; !err && i < chart->nr_lanes && !ferror(out); i++)
		err = print_lane(&writer, chart->lanes[i]);

	fputs("\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{", out);
	chart__print_origin(chart, out);
	fputs("}}\n", out);
	return err;
}
