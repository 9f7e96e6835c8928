// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/clocks/recording.h"
#include "marker-merge.h"

static bool place(struct marker_merge *merge, struct marker_cursor *cursor)
{
	struct clock_recording *recording = merge->recording;
	const struct marker_block *block = &cursor->block->head;
	enum clk to = clock_recording__time_clock(recording);
	struct clock_time stamp = { cursor->marker.stamp, 0 };
	struct clock_answer answer;

	if (to == CLK_NONE || !clock_time__in_range(stamp.value))
		return false;
	if (block->clk == CLK_MONO_RAW)
		stamp.value += clock_recording__meta(recording)->mono_offset_ns;

	answer.status = CLOCK_KNOWN;
	answer.time[0] = stamp;
	if (block->clk != to)
		clock_recording__convert(recording, block->clk, to, block->cpu, stamp, &answer);
	if (answer.status != CLOCK_KNOWN || !clock_time__in_range(answer.time[0].value) ||
	    answer.time[0].value <= merge->offset_ns)
		return false;

	cursor->time.value = answer.time[0].value - merge->offset_ns;
	cursor->time.bound = clock_bound__add(answer.time[0].bound,
					      clock_recording__meta(recording)->rewritten_bound_ns);
	return cursor->time.value <= CLOCK_TIME_MAX;
}

static void start_block(struct marker_cursor *cursor)
{
	cursor->unpacker = (struct marker_unpacker) {
		.at = cursor->block->entries,
		.end = cursor->block->entries + cursor->block->head.size,
	};
}

static int keep_name(struct marker_cursor *cursor)
{
	const struct marker *marker = &cursor->marker;

	if (marker->index == cursor->nr_allocated) {
		size_t nr = 2 * marker->index + 1;
		void *names = realloc(cursor->names, nr * sizeof(*cursor->names));

		if (!names)
			return -ENOMEM;
		cursor->names = names;
		cursor->nr_allocated = nr;
	}
	cursor->names[marker->index] = (struct marker_name) {
		.text = marker->name, .len = marker->len,
	};
	return 0;
}

/* Returns 1, 0 at the end of the series, or -ENOMEM. */
static int advance(struct marker_merge *merge, struct marker_cursor *cursor)
{
	for (;;) {
		int ret = marker_unpacker__next(&cursor->unpacker, &cursor->marker);

		if (ret > 0) {
			if (cursor->marker.name && keep_name(cursor))
				return -ENOMEM;
			if (place(merge, cursor))
				return 1;
			merge->nr_unplaced++;
			cursor->is_after_gap = true;
			continue;
		}

		merge->nr_damaged += ret < 0;
		if (++cursor->block == cursor->end) {
			zfree(&cursor->names);
			return 0;
		}
		if (ret < 0 || cursor->block->head.first != cursor->block[-1].head.next)
			cursor->is_after_gap = true;
		start_block(cursor);
	}
}

static bool is_before(const struct marker_cursor *a, const struct marker_cursor *b)
{
	return a->time.value != b->time.value ? a->time.value < b->time.value : a < b;
}

static void sift_down(struct marker_merge *merge, size_t at)
{
	struct marker_cursor **heap = merge->heap, *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->nr_heap; at = child) {
		if (child + 1 < merge->nr_heap && is_before(heap[child + 1], heap[child]))
			child++;
		if (!is_before(heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static size_t end_of_series(const struct marker_store *store, size_t first)
{
	size_t end = first;

	while (end < store->nr_blocks &&
	       store->blocks[end].head.writer == store->blocks[first].head.writer)
		end++;
	return end;
}

int marker_merge__init(struct marker_merge *merge, const struct marker_store *store,
		       struct clock_recording *recording)
{
	s64 any_ns = CLOCK_TIME_MAX / 2;
	size_t nr_series = 0;
	u64 time;

	*merge = (struct marker_merge) { .recording = recording };
	if (clock_recording__to_sample_time(recording, clock_recording__time_clock(recording),
					    any_ns, &time))
		merge->offset_ns = any_ns - time;

	for (size_t i = 0; i < store->nr_blocks; i = end_of_series(store, i))
		nr_series++;
	merge->cursors = calloc(nr_series + 1, sizeof(*merge->cursors));
	merge->heap = calloc(nr_series + 1, sizeof(*merge->heap));
	if (!merge->cursors || !merge->heap)
		return -ENOMEM;

	for (size_t i = 0; i < store->nr_blocks; i = end_of_series(store, i)) {
		struct marker_cursor *cursor = &merge->cursors[merge->nr_cursors++];
		int ret;

		cursor->block = &store->blocks[i];
		cursor->end = &store->blocks[end_of_series(store, i)];
		start_block(cursor);
		ret = advance(merge, cursor);
		if (ret < 0)
			return ret;
		if (ret)
			merge->heap[merge->nr_heap++] = cursor;
	}

	for (size_t i = merge->nr_heap / 2; i--;)
		sift_down(merge, i);
	return 0;
}

int marker_merge__next(struct marker_merge *merge, struct marker_cursor **result)
{
	struct marker_cursor *cursor;

	if (merge->number && merge->nr_heap) {
		int ret = advance(merge, merge->heap[0]);

		if (ret < 0)
			return ret;
		if (!ret)
			merge->heap[0] = merge->heap[--merge->nr_heap];
		sift_down(merge, 0);
	}
	if (!merge->nr_heap)
		return 0;

	cursor = merge->heap[0];
	merge->number++;
	if (cursor->is_after_gap)
		cursor->gap = merge->number;
	cursor->is_after_gap = false;
	*result = cursor;
	return 1;
}

void marker_merge__exit(struct marker_merge *merge)
{
	for (size_t i = 0; i < merge->nr_cursors; i++)
		free(merge->cursors[i].names);
	free(merge->cursors);
	free(merge->heap);
}
