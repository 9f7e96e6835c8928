/* SPDX-License-Identifier: GPL-2.0 */
/* The markers of a recording, still packed: about three bytes each. */
#ifndef __PERF_LATENCY_INPUT_MARKER_STORE_H
#define __PERF_LATENCY_INPUT_MARKER_STORE_H

#include "util/latency/record/marker-block.h"

struct perf_session;

struct stored_block {
	struct marker_block head;
	u8 *entries;
};

struct marker_store {
	/* Sorted by writer, then by their place in its series. */
	struct stored_block *blocks;
	size_t nr_blocks;
	u64 nr_dropped;
	/* Records that cannot be read. */
	u64 nr_damaged, nr_too_new;
	bool was_overwritten, is_out_of_memory;
};

/* Leaves *@store NULL if the recording has no trace of markers. Returns 0 or -ENOMEM. */
int marker_store__load(struct perf_session *session, struct marker_store **store);
void marker_store__delete(struct marker_store *store);

#endif /* __PERF_LATENCY_INPUT_MARKER_STORE_H */
