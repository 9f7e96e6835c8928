// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/clocks/recording.h"
#include "marker-merge.h"
#include "marker-store.h"

/* The series of one writer, at one of its markers. */
struct cursor {
	struct marker marker;
	/* The blocks that are left, and the entries that are left of the first. */
	struct marker_block *const *block, *const *end;
	const u8 *at;
	struct marker_name *names;
	size_t nr_names;
	u64 gap;
	bool is_after_gap;
};

struct marker_merge {
	const struct marker_store *store;
	struct clock_recording *recording;
	/* A time on the clock of the samples, less the same time as a sample has it. */
	s64 offset_ns;
	u64 nr_returned, nr_unplaced;
	size_t nr_damaged;
	/* The cursors that are at a marker, as a heap with the earliest first. */
	struct cursor **heap;
	size_t nr_heap, nr_cursors;
	struct cursor cursors[];
};

static bool get_number(struct cursor *cursor, const u8 *end, u64 *number)
{
	*number = 0;
	for (int shift = 0; shift < 64 && cursor->at < end; shift += 7) {
		*number |= (u64)(*cursor->at & 0x7f) << shift;
		if (*cursor->at++ < 0x80)
			return true;
	}
	return false;
}

static int get_name(struct cursor *cursor, const u8 *end)
{
	const char *text = (const char *)cursor->at;
	size_t len = strnlen(text, end - cursor->at);
	struct marker_name *name;

	if (cursor->at + len == end || len > UINT8_MAX)
		return -EINVAL;
	name = array__push(cursor->names, cursor->nr_names);
	if (!name)
		return -ENOMEM;

	*name = (struct marker_name) { .text = text, .len = len };
	cursor->at += len + 1;
	return 0;
}

/* Read the next entry of the block. Returns 1, 0 at its end, -EINVAL or -ENOMEM. */
static int unpack(struct cursor *cursor)
{
	struct marker *marker = &cursor->marker;
	const u8 *end = marker->block->entries + marker->block->size;
	u64 step, what;
	int err;

	if (cursor->at == end)
		return 0;
	if (!get_number(cursor, end, &step) || !get_number(cursor, end, &what) ||
	    !(what & MARKER_KIND_MASK) || what >> MARKER_KIND_BITS > cursor->nr_names)
		return -EINVAL;
	err = what >> MARKER_KIND_BITS == cursor->nr_names ? get_name(cursor, end) : 0;
	if (err)
		return err;

	marker->stamp += step;
	marker->kind = what & (MARKER_KIND_MASK | PERF_MARKER_GLOBAL);
	marker->name = &cursor->names[what >> MARKER_KIND_BITS];
	return 1;
}

static bool place(struct marker_merge *merge, struct marker *marker)
{
	struct clock_recording *recording = merge->recording;
	const struct marker_block *block = marker->block;
	enum clk to = clock_recording__time_clock(recording);
	struct clock_time stamp = { marker->stamp, 0 };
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

	marker->time.value = answer.time[0].value - merge->offset_ns;
	marker->time.bound = clock_bound__add(answer.time[0].bound,
					      clock_recording__meta(recording)->rewritten_bound_ns);
	return marker->time.value <= CLOCK_TIME_MAX;
}

static void start_block(struct cursor *cursor)
{
	cursor->marker = (struct marker) { .block = *cursor->block, .gap = &cursor->gap };
	cursor->at = cursor->marker.block->entries;
	cursor->nr_names = 0;
}

/* Move to the next marker that has a time. Returns 1, 0 at the end of the series, or -ENOMEM. */
static int advance(struct marker_merge *merge, struct cursor *cursor)
{
	for (;;) {
		int ret = unpack(cursor);

		if (ret == -ENOMEM || (ret > 0 && place(merge, &cursor->marker)))
			return ret;

		cursor->is_after_gap |= ret != 0;
		if (ret > 0) {
			merge->nr_unplaced++;
			continue;
		}

		merge->nr_damaged += ret < 0;
		zfree(&cursor->names);
		if (++cursor->block == cursor->end)
			return 0;
		cursor->is_after_gap |= cursor->block[0]->first != cursor->block[-1]->next;
		start_block(cursor);
	}
}

static bool is_before(const struct cursor *a, const struct cursor *b)
{
	return a->marker.time.value != b->marker.time.value ?
	       a->marker.time.value < b->marker.time.value : a < b;
}

static void sift_down(struct marker_merge *merge, size_t at)
{
	struct cursor **heap = merge->heap, *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->nr_heap; at = child) {
		if (child + 1 < merge->nr_heap && is_before(heap[child + 1], heap[child]))
			child++;
		if (!is_before(heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

struct marker_merge *marker_merge__new(const struct marker_store *store,
				       struct clock_recording *recording)
{
	size_t nr_blocks, nr_series = 0;
	struct marker_block *const *blocks = marker_store__blocks(store, &nr_blocks);
	s64 any_ns = CLOCK_TIME_MAX / 2;
	struct marker_merge *merge;
	int ret;
	u64 time;

	for (size_t i = 0; i < nr_blocks; i++)
		nr_series += !i || blocks[i]->writer != blocks[i - 1]->writer;
	merge = calloc(1, sizeof(*merge) + nr_series * sizeof(*merge->cursors));
	if (!merge)
		return NULL;

	merge->store = store;
	merge->recording = recording;
	if (clock_recording__to_sample_time(recording, clock_recording__time_clock(recording),
					    any_ns, &time))
		merge->offset_ns = any_ns - time;
	merge->heap = calloc(nr_series + 1, sizeof(*merge->heap));
	ret = merge->heap ? 0 : -ENOMEM;

	for (size_t i = 0; ret >= 0 && i < nr_blocks;) {
		struct cursor *cursor = &merge->cursors[merge->nr_cursors++];

		cursor->block = &blocks[i];
		while (i < nr_blocks && blocks[i]->writer == cursor->block[0]->writer)
			cursor->end = &blocks[++i];
		start_block(cursor);
		ret = advance(merge, cursor);
		if (ret > 0)
			merge->heap[merge->nr_heap++] = cursor;
	}
	if (ret < 0) {
		marker_merge__delete(merge);
		return NULL;
	}

	for (size_t i = merge->nr_heap / 2; i--;)
		sift_down(merge, i);
	return merge;
}

int marker_merge__next(struct marker_merge *merge, const struct marker **marker)
{
	struct cursor *cursor;

	if (merge->nr_returned && merge->nr_heap) {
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
	cursor->marker.number = ++merge->nr_returned;
	if (cursor->is_after_gap)
		cursor->gap = cursor->marker.number;
	cursor->is_after_gap = false;
	*marker = &cursor->marker;
	return 1;
}

void marker_merge__warn(const struct marker_merge *merge, const char *path)
{
	marker_store__warn(merge->store, path, merge->nr_damaged);
	if (merge->nr_unplaced)
		pr_warning("%s: at a time that no sync points cover, left out: %" PRIu64 "\n", path,
			   merge->nr_unplaced);
}

void marker_merge__delete(struct marker_merge *merge)
{
	for (size_t i = 0; i < merge->nr_cursors; i++)
		free(merge->cursors[i].names);
	free(merge->heap);
	free(merge);
}
