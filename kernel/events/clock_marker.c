// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_MARKER: a few bytes from user space, stamped by the kernel.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "clock_sync.h"

/* Raw data follows its u32 size, and ends on a u64. */
#define PADDED_SIZE(size)	(round_up((size) + sizeof(u32), sizeof(u64)) - sizeof(u32))

static_assert(PADDED_SIZE(PERF_MARKER_SIZE_MAX) == PERF_MARKER_SIZE_MAX);

static bool caller_opened(struct perf_event *event)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = READ_ONCE(event->owner);
	return owner && same_thread_group(owner, current);
}

/*
 * Is @event for markers, and is the caller another user that was only handed
 * its descriptor? That user may add markers, but not read or stop the others'.
 */
bool perf_clock_sync_is_lent(struct perf_event *event)
{
	return perf_clock_sync_is_for_markers(event) &&
	       !uid_eq(event->hw.sync_opener, current_euid()) &&
	       !caller_opened(event) && !perfmon_capable();
}

static int write_marker(struct perf_event *event, void *point)
{
	return perf_clock_sync_output(event, point);
}

/* If this returns 0, the marker is in the ring. */
int perf_clock_sync_marker(struct perf_event *event, struct perf_event_marker __user *arg)
{
	struct perf_raw_record raw = { };
	struct perf_clock_point point = {
		.task	= current,
		.info	= (u64)PERF_CLOCKS_REASON_MARKER << PERF_CLOCKS_REASON_SHIFT,
		.raw	= &raw,
	};
	u8 data[PERF_MARKER_SIZE_MAX] = { };
	u32 size;
	int err;

	err = perf_clock_sync_check(event, PERF_CLOCK_SYNC_MARKERS);
	if (err)
		return err;
	if (get_user(size, &arg->size))
		return -EFAULT;
	if (!size)
		return -EINVAL;
	if (size > sizeof(data))
		return -E2BIG;
	if (copy_from_user(data, arg->data, size))
		return -EFAULT;

	/* Pad it here: perf_output_sample() would skip the padding and leave old bytes. */
	raw.frag.data = data;
	raw.frag.size = PADDED_SIZE(size);

	/* The writer may be another CPU, so take the stamp here. */
	scoped_guard(preempt)
		perf_clock_sync_take(event, &point, clock_snapshot_take);

	return perf_clock_sync_call(event, write_marker, &point);
}
