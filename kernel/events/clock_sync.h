/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CLOCK_SYNC_H
#define _KERNEL_EVENTS_CLOCK_SYNC_H

#include <linux/clock_snapshot.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/perf_clocks.h>

/* What a sample of a clock_sync event is made from. */
struct perf_clock_point {
	/* Whose IDs it gets. */
	struct task_struct	*task;
	struct clock_snapshot	snap;
	/* Where @snap was taken. */
	unsigned int		cpu;
	/* Its part of the payload's info word. */
	u64			info;
	struct clock_aux_set	aux;
	struct perf_raw_record	*raw;
};

typedef int (*perf_clock_sync_fn)(struct perf_event *event, void *arg);

int perf_clock_sync_check(struct perf_event *event, enum perf_clock_sync_config what);
bool perf_clock_sync_is_for_markers(struct perf_event *event);
int perf_clock_sync_call(struct perf_event *event, perf_clock_sync_fn fn, void *arg);
void perf_clock_sync_take(struct perf_event *event, struct perf_clock_point *point,
			  void (*take)(struct clock_snapshot *snap));
int perf_clock_sync_output(struct perf_event *event, const struct perf_clock_point *point);

int perf_clock_sync_request(struct perf_event *event, unsigned long arg);
int perf_clock_sync_marker(struct perf_event *event, struct perf_event_marker __user *arg);
bool perf_clock_sync_is_lent(struct perf_event *event);
void perf_clock_sync_toggled(struct perf_event *event);
void perf_clock_sync_set_period(struct perf_event *event, u64 period_ns);
bool perf_clock_sync_may_share(struct perf_event *event, struct perf_event *other);
void __perf_clock_sync_exit(struct perf_event_context *ctx);
void __perf_clock_sync_tick(void);

/* The current task has left @ctx for good. Its events are off the CPU, and its lock is held. */
static inline void perf_clock_sync_exit(struct perf_event_context *ctx)
{
	if (static_branch_unlikely(&clock_snapshot_used))
		__perf_clock_sync_exit(ctx);
}

static inline void perf_clock_sync_tick(void)
{
	if (static_branch_unlikely(&clock_snapshot_used))
		__perf_clock_sync_tick();
}

#endif /* _KERNEL_EVENTS_CLOCK_SYNC_H */
