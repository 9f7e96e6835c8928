// SPDX-License-Identifier: GPL-2.0
/*
 * Give a PEBS sample the clocks of the TSC value in its record, however long
 * the record has waited in the buffer. Nothing here touches the PMU.
 */
#include <linux/clocksource_ids.h>
#include <linux/sched/clock.h>

#include <asm/timer.h>

#include "../perf_event.h"
#include "pebs_clocks.h"

/* A CPU drains one record at a time. */
static DEFINE_PER_CPU(struct perf_clocks_payload, record_clocks);

static bool tsc_gives_perf_clock(void)
{
	return using_native_sched_clock() && sched_clock_stable();
}

/* The sample types that this file lets @event have in large PEBS. */
u64 intel_pebs_clocks_large_flags(struct perf_event *event)
{
	struct clock_snapshot snap;

	/* The driver allows PERF_SAMPLE_TIME if the records have a TSC value. */
	if (!has_sample_clocks(event) || !(x86_pmu.large_pebs_flags & PERF_SAMPLE_TIME) ||
	    !tsc_gives_perf_clock())
		return 0;

	if (!event->attr.use_clockid)
		return PERF_SAMPLE_CLOCKS;

	/* With another clocksource, the time of every sample would be an estimate. */
	scoped_guard(preempt)
		clock_snapshot_take(&snap);

	return snap.skew_ns ? 0 : PERF_SAMPLE_CLOCKS | PERF_SAMPLE_TIME;
}

/* @event has PERF_SAMPLE_CLOCKS, and @tsc is from its record. */
void intel_pebs_clocks_setup(struct perf_event *event, struct perf_sample_data *data, u64 tsc)
{
	u64 local_ns = native_sched_clock_from_tsc(tsc) + __sched_clock_offset;
	struct clock_snapshot snap;
	bool placed = false;

	if (likely(tsc_gives_perf_clock()))
		placed = clock_snapshot_at(&snap, tsc, local_ns, CSID_X86_TSC);
	else
		clock_snapshot_take(&snap);

	/* A record with its own interrupt is as late as any other sample. */
	if (!placed && event->hw.flags & PERF_X86_EVENT_LARGE_PEBS)
		perf_clocks_mark_late(&snap);

	perf_sample_save_clocks(data, event, &snap, this_cpu_ptr(&record_clocks));
}
