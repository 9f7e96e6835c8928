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

	/* A child holds a reference on its parent, and so on the snapshot. */
	if (event->parent) {
		event->clocks = event->parent->clocks;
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
void perf_clocks_set_time(struct perf_sample_data *data, struct perf_event *event)
{
	const struct clock_snapshot *snap = &data->clocks;

	if (!event->attr.use_clockid) {
		data->time = snap->local_ns;
		return;
	}

	if (unlikely(snap->flags & CLOCK_SNAPSHOT_UNAVAILABLE)) {
		data->time = event->clock();
		return;
	}

	switch (event->attr.clockid) {
	case CLOCK_MONOTONIC_RAW:
		data->time = snap->raw_ns;
		break;
	case CLOCK_REALTIME:
		data->time = snap->mono_ns + snap->offs_real;
		break;
	case CLOCK_BOOTTIME:
		data->time = snap->mono_ns + snap->offs_boot;
		break;
	case CLOCK_TAI:
		data->time = snap->mono_ns + snap->offs_tai;
		break;
	default:
		data->time = snap->mono_ns;
	}
}

/*
 * Software events share @data. PERF_SAMPLE_CLOCKS stays out of its
 * sample_flags, so that each of them gets the time on its own clock.
 */
void perf_clocks_prepare(struct perf_sample_data *data, struct perf_event *event)
{
	preempt_disable_notrace();
	clock_snapshot_take(&data->clocks);
	preempt_enable_notrace();

	data->clocks_info = 0;
	perf_clocks_set_time(data, event);
}

void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event)
{
	const struct clock_snapshot *snap = &data->clocks;
	const struct perf_event_clocks *own = &event->clocks;
	u64 mask = event->attr.sample_clocks, flags = snap->flags;
	u64 payload[2 + PERF_CLOCK_MAX], *value = payload + 2;

	if (mask & BIT(PERF_CLOCK_PERF))
		*value++ = snap->local_ns;

	if (unlikely(flags & CLOCK_SNAPSHOT_UNAVAILABLE)) {
		int nr = hweight16(mask & ~BIT(PERF_CLOCK_PERF));

		memset(value, 0, nr * sizeof(*value));
		value += nr;
		goto output;
	}

	if (mask & BIT(PERF_CLOCK_REALTIME))
		*value++ = snap->mono_ns + snap->offs_real;
	if (mask & BIT(PERF_CLOCK_MONOTONIC))
		*value++ = snap->mono_ns + own->mono_offset_ns;
	if (mask & BIT(PERF_CLOCK_MONOTONIC_RAW))
		*value++ = snap->raw_ns + own->mono_offset_ns;
	if (mask & BIT(PERF_CLOCK_BOOTTIME))
		*value++ = snap->mono_ns + snap->offs_boot + own->boot_offset_ns;
	if (mask & BIT(PERF_CLOCK_TAI))
		*value++ = snap->mono_ns + snap->offs_tai;
	if (mask & BIT(PERF_CLOCK_COUNTER)) {
		if (!may_read_counter(event, snap))
			flags |= PERF_CLOCKS_FLAG_NO_COUNTER;
		*value++ = flags & PERF_CLOCKS_FLAG_NO_COUNTER ? 0 : snap->cycles;
	}

output:
	payload[0] = data->clocks_info | mask | flags << PERF_CLOCKS_FLAGS_SHIFT |
		     (u64)counter_of_cs_id[snap->cs_id] << PERF_CLOCKS_COUNTER_SHIFT |
		     (u64)snap->dither_ppb << PERF_CLOCKS_DITHER_SHIFT;
	payload[1] = snap->generation | (u64)snap->skew_ns << PERF_CLOCKS_SKEW_SHIFT;
	perf_output_copy(handle, payload, (value - payload) * sizeof(*value));

	/* The next event that shares @data may use another clock. */
	data->sample_flags &= ~PERF_SAMPLE_TIME;
}
