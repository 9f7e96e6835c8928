/* SPDX-License-Identifier: GPL-2.0 */
/* All that a timeline shows, for any format: a lane for each thread, process and log. */
#ifndef __PERF_LATENCY_ANALYSIS_TIMELINE_H
#define __PERF_LATENCY_ANALYSIS_TIMELINE_H

#include "slowest.h"

/*
 * A stretch of a thread's time in one state and one stack, which may be NULL. With STATE_UNKNOWN
 * it is the period of a sample, in time whose switches are missing or summed.
 */
struct piece {
	s64 start, end;
	enum thread_state state;
	const struct stack *stack;
	u32 nr_samples;
	/* The wait that it is, if what ended that is known; or NULL. */
	const struct slice *wait;
};

/**
 * struct lane_entry - a span or an instant; its texts are names of the model
 * @start: its start, which may lie outside the timeline
 * @end: its end, likewise
 * @bound: how far both may be off
 * @line: its line in @source
 * @label: a short text for it
 * @text: all of its text
 * @source: the log, without its directory
 * @name: what it has in common with the spans of its kind; NULL for an instant
 * @request: the span; NULL for an instant
 * @is_inferred: its line does not have the id of the lane's thread
 */
struct lane_entry {
	s64 start, end;
	u64 bound, line;
	const char *label, *text, *source, *name;
	const struct kept_span *request;
	bool is_inferred;
};

/* A thread; without @tid a process; without @pid either, a log. A missing id is -1. */
struct lane {
	s32 pid, tid;
	const char *name;
	/* NULL if the recording has nothing about it. */
	const struct model_thread *thread;
	/* In order, and none overlaps another. */
	struct piece *pieces;
	size_t nr_pieces;
	/* The summed slices of @thread that are in the timeline, at least in part. */
	const struct slice **sums;
	size_t nr_sums;
	/* The samples of other events that are in the timeline. */
	struct samples events;
	/* By start, then the longest first. */
	struct lane_entry *entries;
	size_t nr_entries;
};

#define TIMELINE_MAX_NOTES	8

struct timeline {
	struct model *model;
	/* The file of the recording, without its directory. */
	const char *title;
	/* The name of its time zone; empty if that is not known. */
	const char *zone;
	/* What is shown. Output counts from @first. */
	s64 first, last;
	/* Spans widen that, but no further than this. */
	s64 least, most;
	/* Do --pid and --tid leave this thread in? */
	bool (*wants)(s32 pid, s32 tid);
	/* The name of a span, which lasts until the next call. */
	const char *(*name_of)(const struct span *span);

	/* Every span that may be shown; and those that perf clocks slowest would keep. */
	struct requests *requests, *longest;
	/* The answer of that command, which has the notes and the ordinary request. */
	struct slowest *slowest;
	/* By process and thread, once it is analysed. None is empty then. */
	struct lane *lanes;
	size_t nr_lanes;
	struct tally lane_index;
	/* What the reader should know before trusting the rest. */
	const char *notes[TIMELINE_MAX_NOTES];
	size_t nr_notes;
};

/* The steps, in order, after the members up to @name_of are set. Each returns 0 or -ENOMEM. */
int timeline__begin(struct timeline *timeline);
int timeline__add_span(void *timeline, const struct span *span);
int timeline__add_lanes(struct timeline *timeline);
/* This one is for model__analyse(). */
int timeline__cut_pieces(void *timeline);
/* The model has its wall clock by now. */
void timeline__finish(struct timeline *timeline);
void timeline__exit(struct timeline *timeline);

/* The lane of @thread in a finished timeline, or NULL. */
const struct lane *timeline__lane(const struct timeline *timeline,
				  const struct model_thread *thread);

/* Add @text to the notes, unless it is there. It is not copied. */
void timeline__note(struct timeline *timeline, const char *text);

/* Timelines get passed on, so they name files without the directory. */
const char *timeline__file_name(const char *path);

static inline bool piece__is_on_cpu(const struct piece *piece)
{
	return piece->state == STATE_RUNNING || piece->state == STATE_UNKNOWN;
}

/* @time, moved into the timeline if it is outside, from the start of the timeline. */
static inline s64 timeline__offset_ns(const struct timeline *timeline, s64 time)
{
	time = time < timeline->last ? time : timeline->last;
	return time > timeline->first ? time - timeline->first : 0;
}

#endif /* __PERF_LATENCY_ANALYSIS_TIMELINE_H */
