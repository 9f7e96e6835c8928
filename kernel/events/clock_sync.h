/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CLOCK_SYNC_H
#define _KERNEL_EVENTS_CLOCK_SYNC_H

#include <linux/clock_snapshot.h>

struct perf_event;

int perf_clock_sync_request(struct perf_event *event, unsigned long arg);
void perf_clock_sync_toggled(struct perf_event *event);
void __perf_clock_sync_tick(void);

static inline void perf_clock_sync_tick(void)
{
	if (static_branch_unlikely(&clock_snapshot_used))
		__perf_clock_sync_tick();
}

#endif /* _KERNEL_EVENTS_CLOCK_SYNC_H */
