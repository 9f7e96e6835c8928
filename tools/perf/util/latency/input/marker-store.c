// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/clocks/walk.h"
#include "util/latency/record/marker-block.h"
#include "marker-store.h"

struct marker_store {
	struct marker_block **blocks;
	size_t nr_blocks;
	u64 nr_dropped;
	unsigned int flags;
	/* Records that cannot be read. */
	size_t nr_damaged, nr_too_new;
	bool is_out_of_memory;
};

static void keep(struct marker_store *store, const struct marker_block *head, const void *body)
{
	struct marker_block *block = memdup(body, sizeof(*head) + head->size);
	struct marker_block **slot = block ? array__push(store->blocks, store->nr_blocks) : NULL;

	if (slot) {
		*block = *head;
		*slot = block;
	} else {
		store->is_out_of_memory = true;
		free(block);
	}
}

static void read_record(void *context, const union perf_event *event)
{
	const void *body = (const void *)event + CLOCK_RECORD_BODY;
	size_t size = event->header.size - CLOCK_RECORD_BODY;
	struct marker_store *store = context;
	struct marker_block head = { };

	if (event->header.type != PERF_RECORD_EVENT_UPDATE ||
	    event->header.size < CLOCK_RECORD_BODY ||
	    event->event_update.type != PERF_EVENT_UPDATE__MARKERS)
		return;

	memcpy(&head, body, min(size, sizeof(head)));
	marker_block__swap(&head);
	if (head.version > MARKER_FORMAT_VERSION) {
		store->nr_too_new++;
	} else if (!head.version || size < sizeof(head) || head.size > size - sizeof(head) ||
		   head.clk >= CLK_NR_SYSTEM) {
		store->nr_damaged++;
	} else {
		store->nr_dropped = clock_bound__add(store->nr_dropped, head.nr_dropped);
		store->flags |= head.flags;
		if (head.size)
			keep(store, &head, body);
	}
}

static int compare(const void *left, const void *right)
{
	const struct marker_block *a = *(void *const *)left, *b = *(void *const *)right;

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
		     store->nr_too_new || store->flags)) {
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
		free(store->blocks[i]);
	free(store->blocks);
	free(store);
}

struct marker_block *const *marker_store__blocks(const struct marker_store *store, size_t *nr)
{
	*nr = store->nr_blocks;
	return store->blocks;
}

void marker_store__warn(const struct marker_store *store, const char *path, size_t nr_damaged)
{
	if (store->nr_dropped)
		pr_warning("%s: dropped while recording: %" PRIu64 "\n", path, store->nr_dropped);
	if (store->flags & MARKER_FLAG_DAMAGED)
		pr_warning("%s: the program wrote over its markers, so some are lost or wrong.\n",
			   path);
	if (store->flags & MARKER_FLAG_MISSED)
		pr_warning("%s: a program started without reaching perf record, so its markers may be missing.\n",
			   path);
	if (store->nr_damaged + nr_damaged)
		pr_warning("%s: damaged records: %zu\n", path, store->nr_damaged + nr_damaged);
	if (store->nr_too_new)
		pr_warning("%s: records in a newer format, which takes a newer perf: %zu\n", path,
			   store->nr_too_new);
}
