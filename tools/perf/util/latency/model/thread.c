// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "thread.h"

size_t count_before(const void *array, size_t nr, size_t size, s64 time)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const s64 *)(array + middle * size) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int earliest_first(const void *left, const void *right)
{
	const s64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

const char *model_thread__name(const struct model_thread *thread, s64 time)
{
	size_t nr = count_before(thread->names, thread->nr_names, sizeof(*thread->names), time + 1);

	return thread->nr_names ? thread->names[nr - !!nr].name : NULL;
}

const struct slice *model_thread__slice(const struct model_thread *thread, s64 time)
{
	return thread->slices + count_before(thread->slices + 1, thread->nr_slices - 1,
					     sizeof(*thread->slices), time + 1);
}

const struct sample *samples__from(const struct samples *samples, s64 time)
{
	return samples->at + count_before(samples->at, samples->nr, sizeof(*samples->at), time);
}

void model_thread__split(const struct model_thread *thread, s64 start, s64 end, u64 ns[STATE_NR])
{
	for_each_slice(slice, thread, start, end) {
		const struct sum *sum = model_thread__sum(thread, slice);
		u64 rest_ns = slice__overlap_ns(slice, start, end);
		u64 outside_ns = sum ? slice__end(slice) - slice->start - rest_ns : 0;

		for (int state = 0; sum && state < STATE_UNKNOWN; state++) {
			u64 sure_ns = sum->ns[state] - min(sum->ns[state], outside_ns);

			sure_ns = min(sure_ns, rest_ns);
			ns[state] += sure_ns;
			rest_ns -= sure_ns;
		}
		ns[slice->state] += rest_ns;
	}
}

bool model_thread__ran(const struct model_thread *thread, s64 first, s64 last)
{
	if (!model_thread__has_schedule(thread))
		return thread->first_seen && thread->first_seen <= last &&
		       thread->last_seen >= first;

	for_each_slice(slice, thread, first - 1, last + 1) {
		if (slice->state == STATE_RUNNING || slice->sum)
			return true;
	}
	return false;
}

bool model_thread__hides_writes(const struct model_thread *thread, s64 first, s64 last)
{
	for_each_slice(slice, thread, first, last + 1) {
		if (slice->hides_writes)
			return true;
	}
	return false;
}
