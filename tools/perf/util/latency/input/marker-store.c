// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/event.h"
#include "util/clocks/walk.h"
#include "marker-store.h"

static void read_record(void *context, const union perf_event *event)
{
	struct marker_store *store = context;
	struct stored_block block, *blocks;
	const u8 *entries;
	int err;

	if (event->header.type != PERF_RECORD_EVENT_UPDATE ||
	    event->header.size < CLOCK_RECORD_BODY ||
	    event->event_update.type != PERF_EVENT_UPDATE__MARKERS)
		return;

	err = marker_block__read(&block.head, event, event->header.size, &entries);
	if (err) {
		++*(err == -ENOTSUP ? &store->nr_too_new : &store->nr_damaged);
		return;
	}

	store->nr_dropped = clock_bound__add(store->nr_dropped, block.head.nr_dropped);
	store->was_overwritten |= block.head.is_damaged;
	if (!block.head.size)
		return;

	blocks = array__grow(store->blocks, store->nr_blocks, sizeof(block));
	store->blocks = blocks ?: store->blocks;
	block.entries = blocks ? memdup(entries, block.head.size) : NULL;
	if (block.entries)
		blocks[store->nr_blocks++] = block;
	else
		store->is_out_of_memory = true;
}

static int compare(const void *left, const void *right)
{
	const struct marker_block *a = left, *b = right;

	if (a->writer != b->writer)
		return a->writer < b->writer ? -1 : 1;
	return (a->first > b->first) - (a->first < b->first);
}

int marker_store__load(struct perf_session *session, struct marker_store **result)
{
	struct marker_store *store = calloc(1, sizeof(*store));
	int err;

	*result = NULL;
	if (!store)
		return -ENOMEM;

	clock_walk__session(session, read_record, store);
	err = store->is_out_of_memory ? -ENOMEM : 0;
	if (err || !(store->nr_blocks || store->nr_dropped || store->nr_damaged ||
		     store->nr_too_new || store->was_overwritten)) {
		marker_store__delete(store);
		return err;
	}

	if (store->nr_blocks)
		qsort(store->blocks, store->nr_blocks, sizeof(*store->blocks), compare);
	*result = store;
	return 0;
}

void marker_store__delete(struct marker_store *store)
{
	if (!store)
		return;

	for (size_t i = 0; i < store->nr_blocks; i++)
		free(store->blocks[i].entries);
	free(store->blocks);
	free(store);
}
