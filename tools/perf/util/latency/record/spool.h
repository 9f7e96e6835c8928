/* SPDX-License-Identifier: GPL-2.0 */
/* Records of markers, between the thread that makes them and the one that writes the file. */
#ifndef __PERF_LATENCY_RECORD_SPOOL_H
#define __PERF_LATENCY_RECORD_SPOOL_H

#include "marker-block.h"

#define MARKER_SHEET_SIZE	(256 * 1024)

/* Whole records. */
struct marker_sheet {
	struct marker_sheet *next;
	size_t size;
	u8 records[MARKER_SHEET_SIZE];
};

/* Set the first three, and leave the rest zero. */
struct marker_spool {
	u64 event_id;
	/* When it is full, forget the oldest records. */
	bool overwrite;
	/* It is never full: there is no later. */
	bool is_unlimited;

	struct marker_packer packer;
	/* Oldest first. */
	struct marker_sheet *first, *last;
	size_t nr_sheets;
	u64 nr_markers, nr_dropped;
	bool is_damaged;
};

/* Start a block in @spool->packer. False if there is no room: try again later. */
bool marker_spool__start(struct marker_spool *spool);
void marker_spool__finish(struct marker_spool *spool, const struct marker_block *block);
/* Hand over all sheets. The caller frees each. */
struct marker_sheet *marker_spool__take(struct marker_spool *spool);

#endif /* __PERF_LATENCY_RECORD_SPOOL_H */
