/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PERF_SAMPLE_CLOCKS, for drivers whose hardware stamps its samples.
 */
#ifndef _LINUX_PERF_CLOCKS_H
#define _LINUX_PERF_CLOCKS_H

#include <linux/clock_snapshot.h>
#include <linux/perf_event.h>
#include <uapi/linux/perf_clocks.h>

/* The end of a sample, with room for all clocks. */
struct perf_clocks_payload {
	u64	info;
	u64	sync;
	u64	value[PERF_CLOCK_MAX];
	/* More room: the auxiliary clocks follow the other values without a gap. */
	u64	aux_room[2 * PERF_CLOCK_AUX_NR];
};

static inline bool has_sample_clocks(const struct perf_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CLOCKS;
}

/* @snap is later than its sample, and nobody knows by how much. */
static inline void perf_clocks_mark_late(struct clock_snapshot *snap)
{
	snap->flags |= CLOCK_SNAPSHOT_EARLIER;
	snap->skew_ns = PERF_CLOCKS_SKEW_UNKNOWN;
}

void perf_sample_save_clocks(struct perf_sample_data *data, struct perf_event *event,
			     const struct clock_snapshot *snap,
			     struct perf_clocks_payload *payload);

/* May the current task read the TSC itself? */
bool arch_perf_may_read_tsc(void);

#endif /* _LINUX_PERF_CLOCKS_H */
