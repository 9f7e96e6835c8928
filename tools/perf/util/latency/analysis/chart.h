/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a timeline shows, for any format. Times are those of samples. A text
 * is its number in chart::names, a stack its index in chart::stacks; 0 is none.
 */
#ifndef __PERF_LATENCY_ANALYSIS_CHART_H
#define __PERF_LATENCY_ANALYSIS_CHART_H

#include <string.h>

#include "util/latency/input/timeline.h"
#include "util/latency/model/names.h"
#include "wall.h"

struct clock_view;
struct event_logs;
struct event_pass;
struct stack;

struct chart_stack {
	/* See struct stack. */
	u32 function;
	u32 nr_frames;
	/* Outermost first. */
	u32 *frames;
};

/* Where a thread was while off its CPU, and what ended that. */
struct chart_wait {
	u32 stack;
	u32 waker, waker_stack;
	/* 0 if no thread did. */
	s32 waker_tid;
};

/* A sample. One that is on a CPU has @period_ns if that is known; any other has @event. */
struct chart_sample {
	s64 time;
	u32 stack;
	union {
		u32 period_ns;
		u32 event;
	};
};

struct chart_samples {
	struct chart_sample *sample;
	size_t nr;
};

/* A stretch of a thread's time in one state and one stack. */
struct chart_piece {
	s64 start, end;
	enum run_state state;
	u32 stack;
	u32 nr_samples;
	/* Only if blocked. */
	const struct chart_wait *wait;
};

/* A span or an instant. Its ends are within @bound, and may lie outside the chart. */
struct chart_entry {
	s64 start, end;
	u64 bound;
	u64 line;
	u32 name, text, source;
	bool is_span;
};

/* A thread; without @tid a process; without @pid either, a log. A missing id is -1. */
struct chart_lane {
	s32 pid, tid;
	u32 name;
	/* NULL if the recording has nothing about it. */
	const struct timeline *thread;
	/* By turn of @thread. */
	struct chart_wait *waits;
	struct chart_samples on_cpu, events;
	/* In order, and none overlaps another. */
	struct chart_piece *pieces;
	size_t nr_pieces;
	/* By start, then the longest first. */
	struct chart_entry *entries;
	size_t nr_entries;
};

/* It is somewhere from @first to @last. A minor one is only a change of rate. */
struct chart_break {
	s64 first, last;
	u32 text;
	bool is_minor;
};

#define CHART_MAX_NOTES	8

struct chart {
	struct event_pass *pass;
	struct clock_recording *recording;
	struct timelines *timelines;
	/* What is shown. Output counts from @first. */
	s64 first, last;
	/* The user chose them. */
	bool is_cut;

	struct names names, stack_keys;
	struct chart_stack *stacks;
	size_t nr_stacks;

	struct chart_lane **lanes;
	size_t nr_lanes;
	/* By tid, or by the negative of a pid. */
	struct hashmap lane_by_id;

	struct wall_axis wall;
	struct chart_break *breaks;
	size_t nr_breaks;
	/* What the reader should know before trusting the rest. */
	const char *notes[CHART_MAX_NOTES];
	size_t nr_notes;
};

void chart__init(struct chart *chart, struct event_pass *pass);
void chart__exit(struct chart *chart);

/* The steps, in their order. Each returns 0, or -1 after a message. */
int chart__load_threads(struct chart *chart);
/* @time_str, unless NULL, is --time on the samples' clock; else @view may have it. */
int chart__cut(struct chart *chart, const struct clock_view *view, const char *time_str);
int chart__read_logs(struct chart *chart, const struct event_logs *logs);
int chart__read_samples(struct chart *chart, int stack_depth);
int chart__make_pieces(struct chart *chart);
int chart__read_clocks(struct chart *chart);
/* Drop the lanes that are empty, and sort the others by process and thread. */
int chart__finish(struct chart *chart);

/* For the steps. Those that return an int return 0 or -ENOMEM. */
int chart__name(struct chart *chart, const char *text, u32 *number);
int chart__stack(struct chart *chart, const struct stack *stack, u32 *index);
/* Do --pid and --tid leave this thread in? */
bool chart__wants(s32 pid, s32 tid);
/* NULL: out of memory. A lane with no id is new each time; @name is for one with no thread. */
struct chart_lane *chart__lane(struct chart *chart, s32 pid, s32 tid, u32 name);
/* Widen @first and @last to the time that the recorder ran, as far as that is known. */
void chart__widen(const struct chart *chart, s64 *first, s64 *last);
void chart__note(struct chart *chart, const char *note);
/* Says so, and returns -1. */
int chart__out_of_memory(void);

/* Timelines get passed on, so they name files without the directory. */
static inline const char *chart__file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

/* @time, moved into the chart if it is outside, from the start of the chart. */
static inline s64 chart__offset_ns(const struct chart *chart, s64 time)
{
	return (time < chart->first ? chart->first : time > chart->last ? chart->last : time) -
	       chart->first;
}

#endif /* __PERF_LATENCY_ANALYSIS_CHART_H */
