/* SPDX-License-Identifier: GPL-2.0 */
/* Unpacks the markers of all threads into one sequence, ordered by the time of samples. */
#ifndef __PERF_LATENCY_INPUT_MARKER_MERGE_H
#define __PERF_LATENCY_INPUT_MARKER_MERGE_H

#include "util/latency/record/marker-block.h"

struct clock_recording;
struct marker_merge;
struct marker_store;

/* A name of a block. @priv starts as NULL, and lets the caller cache what it has looked up. */
struct marker_name {
	const char *text;
	size_t len;
	void *priv[2];
};

/**
 * struct marker - one marker
 * @number: its place in the sequence, from 1
 * @stamp: its time on the clock of @block
 * @time: its time as samples have it
 * @kind: as in perf_marker.h
 * @name: valid until the next marker is read; its text lasts as long as the store
 * @block: the block that it came from
 * @gap: points to the number of the marker that followed the latest loss in its thread's
 *	series, or to 0. That value moves on as more markers are read.
 */
struct marker {
	u64 number, stamp;
	struct clock_time time;
	unsigned int kind;
	struct marker_name *name;
	const struct marker_block *block;
	const u64 *gap;
};

/* Returns NULL if out of memory. */
struct marker_merge *marker_merge__new(const struct marker_store *store,
				       struct clock_recording *recording);
/* Point *@marker at the next one. Returns 1, 0 at the end, or -ENOMEM. */
int marker_merge__next(struct marker_merge *merge, const struct marker **marker);
/* Say what was lost or left out, under the name @path. */
void marker_merge__warn(const struct marker_merge *merge, const char *path);
void marker_merge__delete(struct marker_merge *merge);

#endif /* __PERF_LATENCY_INPUT_MARKER_MERGE_H */
