/* SPDX-License-Identifier: GPL-2.0 */
/* The markers of all threads in one order, with the times of samples. */
#ifndef __PERF_LATENCY_INPUT_MARKER_MERGE_H
#define __PERF_LATENCY_INPUT_MARKER_MERGE_H

#include "marker-store.h"

struct clock_recording;

/* A name in the block at hand. @priv is for the caller, and NULL at first. */
struct marker_name {
	const char *text;
	size_t len;
	void *priv[2];
};

/* The series of one writer, at one of its markers. */
struct marker_cursor {
	const struct stored_block *block, *end;
	struct marker marker;
	struct clock_time time;
	struct marker_name *names;
	/* The number of the first marker after the last that are missing from the series; or 0. */
	u64 gap;

	struct marker_unpacker unpacker;
	size_t nr_allocated;
	bool is_after_gap;
};

struct marker_merge {
	/* Of the marker that was returned last, from 1. */
	u64 number;
	/* Markers that have no time, and blocks that ended in something else. */
	u64 nr_unplaced, nr_damaged;

	struct clock_recording *recording;
	struct marker_cursor *cursors;
	size_t nr_cursors;
	/* The cursors that are at a marker, as a heap with the earliest first. */
	struct marker_cursor **heap;
	size_t nr_heap;
	/* What a time on the clock of the samples is ahead of that in a sample. */
	s64 offset_ns;
};

/* Returns 0 or -ENOMEM. Exit also after a failure. */
int marker_merge__init(struct marker_merge *merge, const struct marker_store *store,
		       struct clock_recording *recording);
/* Point *@cursor at the next marker. Returns 1, 0 at the end, or -ENOMEM. */
int marker_merge__next(struct marker_merge *merge, struct marker_cursor **cursor);
void marker_merge__exit(struct marker_merge *merge);

#endif /* __PERF_LATENCY_INPUT_MARKER_MERGE_H */
