// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_CLOCKS: put a clock snapshot into a sample.
 */
#include <linux/capability.h>
#include <linux/clocksource_ids.h>
#include <linux/time_namespace.h>

#include "clocks.h"

static_assert(CLOCK_SNAPSHOT_SUSPENDED == PERF_CLOCKS_FLAG_SUSPENDED);
static_assert(CLOCK_SNAPSHOT_UNAVAILABLE == PERF_CLOCKS_FLAG_UNAVAILABLE);
static_assert(CLOCK_SNAPSHOT_UNSTABLE == PERF_CLOCKS_FLAG_UNSTABLE);
static_assert(CLOCK_SNAPSHOT_COARSE == PERF_CLOCKS_FLAG_COARSE);
static_assert(CLOCK_SNAPSHOT_EARLIER == PERF_CLOCKS_FLAG_EARLIER);
static_assert(CLOCK_SNAPSHOT_UNCONVERTED == PERF_CLOCKS_FLAG_UNCONVERTED);

static const u8 counter_of_cs_id[CSID_MAX] = {
	[CSID_ARM_ARCH_COUNTER]	= PERF_CLOCKS_COUNTER_ARM_ARCH,
	[CSID_X86_TSC_EARLY]	= PERF_CLOCKS_COUNTER_X86_TSC,
	[CSID_X86_TSC]		= PERF_CLOCKS_COUNTER_X86_TSC,
	[CSID_X86_KVM_CLK]	= PERF_CLOCKS_COUNTER_KVM_CLOCK,
};

bool __weak arch_perf_may_read_tsc(void)
{
	return false;
}

/* The clocksource can change under an event, so decide for all of them. */
static u8 readable_counters(void)
{
	u8 counters = perfmon_capable() ? U8_MAX : 0;

	if (arch_perf_may_read_tsc())
		return counters | BIT(PERF_CLOCKS_COUNTER_X86_TSC);

	return counters & ~BIT(PERF_CLOCKS_COUNTER_X86_TSC);
}

static bool may_read_counter(const struct perf_event *event, const struct clock_snapshot *snap)
{
	return event->clocks.counters & BIT(counter_of_cs_id[snap->cs_id]);
}

static bool wants_counter(const struct perf_event *event)
{
	return event->attr.sample_clocks & BIT(PERF_CLOCK_COUNTER);
}

int perf_clocks_event_init(struct perf_event *event)
{
	struct timespec64 mono = { }, boot = { };
	u16 mask = event->attr.sample_clocks;
	struct clock_snapshot snap;

	if (!has_sample_clocks(event))
		return mask ? -EINVAL : 0;
	if (!mask || mask & ~PERF_CLOCKS_ALL)
		return -EINVAL;

	if (event->parent) {
		event->clocks = event->parent->clocks;
		/* A child holds a reference on its parent, and so on the snapshot. */
		event->clocks.holds_snapshot = false;
		return 0;
	}

	timens_add_monotonic(&mono);
	timens_add_boottime(&boot);
	event->clocks.mono_offset_ns = timespec64_to_ns(&mono);
	event->clocks.boot_offset_ns = timespec64_to_ns(&boot);
	if (wants_counter(event))
		event->clocks.counters = readable_counters();

	clock_snapshot_get();
	event->clocks.holds_snapshot = true;
	scoped_guard(preempt)
		clock_snapshot_take(&snap);

	if (snap.flags & CLOCK_SNAPSHOT_UNAVAILABLE)
		return -EOPNOTSUPP;
	if (wants_counter(event) && !may_read_counter(event, &snap))
		return -EACCES;

	return 0;
}

void perf_clocks_event_free(struct perf_event *event)
{
	if (event->clocks.holds_snapshot)
		clock_snapshot_put();
}

/* Like the clocks behind use_clockid, this ignores time namespaces. */
static __always_inline u64 time_of(const struct clock_snapshot *snap, struct perf_event *event)
{
	if (!event->attr.use_clockid)
		return snap->local_ns;
	if (unlikely(snap->flags & CLOCK_SNAPSHOT_UNAVAILABLE))
		return event->clock();
	if (likely(event->attr.clockid == CLOCK_MONOTONIC_RAW))
		return snap->raw_ns;

	switch (event->attr.clockid) {
	case CLOCK_REALTIME:
		return snap->mono_ns + snap->offs_real;
	case CLOCK_BOOTTIME:
		return snap->mono_ns + snap->offs_boot;
	case CLOCK_TAI:
		return snap->mono_ns + snap->offs_tai;
	default:
		return snap->mono_ns;
	}
}

/**
 * perf_sample_save_clocks - give a sample the clocks of another moment
 * @data:	the sample, which must be for @event alone
 * @event:	its event
 * @snap:	that moment, which must stay as it is until the sample is written
 */
void perf_sample_save_clocks(struct perf_sample_data *data, struct perf_event *event,
			     const struct clock_snapshot *snap)
{
	data->clocks = snap;
	data->clocks_info = 0;
	data->time = time_of(snap, event);
	data->sample_flags |= PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS;
}

/* Take the clocks now, into @snap, unless the driver has saved some. */
void perf_clocks_prepare(struct perf_sample_data *data, struct perf_event *event,
			 struct clock_snapshot *snap)
{
	if (data->sample_flags & PERF_SAMPLE_CLOCKS)
		return;

	preempt_disable_notrace();
	clock_snapshot_take(snap);
	preempt_enable_notrace();

	perf_sample_save_clocks(data, event, snap);
}

#define POSIX_CLOCKS	(PERF_CLOCKS_ALL & ~(BIT(PERF_CLOCK_PERF) | BIT(PERF_CLOCK_COUNTER)))
#define NO_POSIX_CLOCKS	(CLOCK_SNAPSHOT_UNAVAILABLE | CLOCK_SNAPSHOT_UNCONVERTED)

/* Return the end of the payload. */
static __always_inline u64 *fill_payload(u64 *payload, const struct perf_sample_data *data,
					 const struct perf_event *event)
{
	const struct clock_snapshot *snap = data->clocks;
	const struct perf_event_clocks *own = &event->clocks;
	u32 mask = event->attr.sample_clocks;
	u64 *value = payload + 2;

	payload[0] = data->clocks_info | mask | (u64)snap->flags << PERF_CLOCKS_FLAGS_SHIFT |
		     (u64)counter_of_cs_id[snap->cs_id] << PERF_CLOCKS_COUNTER_SHIFT |
		     (u64)snap->dither_ppb << PERF_CLOCKS_DITHER_SHIFT;
	payload[1] = snap->generation | (u64)snap->skew_ns << PERF_CLOCKS_SKEW_SHIFT;

	if (mask & BIT(PERF_CLOCK_PERF))
		*value++ = snap->local_ns;
	if (mask & BIT(PERF_CLOCK_REALTIME))
		*value++ = snap->mono_ns + snap->offs_real;
	if (mask & BIT(PERF_CLOCK_MONOTONIC))
		*value++ = snap->mono_ns + own->mono_offset_ns;
	if (mask & BIT(PERF_CLOCK_MONOTONIC_RAW))
		*value++ = snap->raw_ns + own->mono_offset_ns;
	if (mask < BIT(PERF_CLOCK_BOOTTIME))
		return value;

	if (mask & BIT(PERF_CLOCK_BOOTTIME))
		*value++ = snap->mono_ns + snap->offs_boot + own->boot_offset_ns;
	if (mask & BIT(PERF_CLOCK_TAI))
		*value++ = snap->mono_ns + snap->offs_tai;
	if (mask & BIT(PERF_CLOCK_COUNTER)) {
		bool readable = may_read_counter(event, snap);

		if (unlikely(!readable))
			payload[0] |= PERF_CLOCKS_FLAG_NO_COUNTER << PERF_CLOCKS_FLAGS_SHIFT;
		*value++ = readable ? snap->cycles : 0;
	}
	return value;
}

static noinline void output_with_copy(struct perf_output_handle *handle,
				      struct perf_sample_data *data, struct perf_event *event)
{
	u16 mask = event->attr.sample_clocks;
	u64 payload[2 + PERF_CLOCK_MAX];
	u64 *end, *posix = payload + 2 + !!(mask & BIT(PERF_CLOCK_PERF));
	struct clock_snapshot late;

	/* The driver writes this sample itself, out of a buffer of unknown age. */
	if (!(data->sample_flags & PERF_SAMPLE_CLOCKS)) {
		scoped_guard(preempt_notrace)
			clock_snapshot_take(&late);
		perf_clocks_mark_late(&late);
		data->clocks = &late;
		data->clocks_info = 0;
	}

	end = fill_payload(payload, data, event);
	if (data->clocks->flags & CLOCK_SNAPSHOT_UNCONVERTED) {
		memset(posix, 0, hweight16(mask & POSIX_CLOCKS) * sizeof(u64));
		payload[0] |= PERF_CLOCKS_FLAG_UNAVAILABLE << PERF_CLOCKS_FLAGS_SHIFT;
	} else if (data->clocks->flags & CLOCK_SNAPSHOT_UNAVAILABLE) {
		memset(posix, 0, (end - posix) * sizeof(u64));
	}

	perf_output_copy(handle, payload, (end - payload) * sizeof(u64));
}

void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event)
{
	if (likely(data->sample_flags & PERF_SAMPLE_CLOCKS &&
		   !(data->clocks->flags & NO_POSIX_CLOCKS) &&
		   handle->size > (2 + PERF_CLOCK_MAX) * sizeof(u64))) {
		/* It ends before the page does, so it can be built in place. */
		void *end = fill_payload(handle->addr, data, event);

		handle->size -= end - handle->addr;
		handle->addr = end;
	} else {
		output_with_copy(handle, data, event);
	}

	perf_clocks_forget(data);
}
