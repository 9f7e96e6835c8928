// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_CLOCKS: put a clock snapshot into a sample.
 */
#include <linux/capability.h>
#include <linux/clock_snapshot_latch.h>
#include <linux/clocksource_ids.h>
#include <linux/time_namespace.h>

#include "clocks.h"

static_assert(CLOCK_SNAPSHOT_SUSPENDED == PERF_CLOCKS_FLAG_SUSPENDED);
static_assert(CLOCK_SNAPSHOT_UNAVAILABLE == PERF_CLOCKS_FLAG_UNAVAILABLE);
static_assert(CLOCK_SNAPSHOT_UNSTABLE == PERF_CLOCKS_FLAG_UNSTABLE);
static_assert(CLOCK_SNAPSHOT_COARSE == PERF_CLOCKS_FLAG_COARSE);
static_assert(CLOCK_SNAPSHOT_EARLIER == PERF_CLOCKS_FLAG_EARLIER);
static_assert(CLOCK_SNAPSHOT_UNCONVERTED == PERF_CLOCKS_FLAG_UNCONVERTED);

static_assert(CLOCK_AUX_NR == PERF_CLOCK_AUX_NR);
static_assert(CLOCK_AUX_ABSENT == PERF_CLOCKS_AUX_ABSENT);
static_assert(CLOCK_AUX_VALID == PERF_CLOCKS_AUX_VALID);
static_assert(CLOCK_AUX_OFF == PERF_CLOCKS_AUX_OFF);
static_assert(CLOCK_AUX_ADRIFT == PERF_CLOCKS_AUX_ADRIFT);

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

static __always_inline bool may_read_counter(const struct perf_event *event,
					     const struct clock_snapshot *snap)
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
	if (!mask || mask & ~perf_clocks_known())
		return -EINVAL;

	if (event->parent) {
		event->clocks = event->parent->clocks;
		/* A child holds a reference on its parent, and so on the snapshot. */
		event->clocks.holds_snapshot = false;
		return 0;
	}

	event->clocks.size = perf_clocks_size(event);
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
static __always_inline u64 time_of(struct perf_event *event, const struct clock_snapshot *snap,
				   const struct clock_fixed *fixed)
{
	if (!event->attr.use_clockid)
		return snap->local_ns;
	if (unlikely(snap->flags & CLOCK_SNAPSHOT_UNAVAILABLE))
		return event->clock();
	if (likely(event->attr.clockid == CLOCK_MONOTONIC_RAW))
		return snap->raw_ns;

	switch (event->attr.clockid) {
	case CLOCK_REALTIME:
		return snap->mono_ns + fixed->offs_real;
	case CLOCK_BOOTTIME:
		return snap->mono_ns + fixed->offs_boot;
	case CLOCK_TAI:
		return snap->mono_ns + fixed->offs_tai;
	default:
		return snap->mono_ns;
	}
}

static __always_inline void fill_payload(struct perf_clocks_payload *payload,
					 const struct perf_event *event,
					 const struct clock_snapshot *snap,
					 const struct clock_fixed *fixed, unsigned long mask)
{
	const struct perf_event_clocks *own = &event->clocks;
	u64 *value = payload->value;

	payload->info = mask | (u64)snap->flags << PERF_CLOCKS_FLAGS_SHIFT |
			(u64)counter_of_cs_id[snap->cs_id] << PERF_CLOCKS_COUNTER_SHIFT |
			(u64)fixed->dither_ppb << PERF_CLOCKS_DITHER_SHIFT;
	payload->sync = fixed->generation | (u64)snap->skew_ns << PERF_CLOCKS_SKEW_SHIFT;

	if (mask & BIT(PERF_CLOCK_PERF))
		*value++ = snap->local_ns;
	if (mask & BIT(PERF_CLOCK_REALTIME))
		*value++ = snap->mono_ns + fixed->offs_real;
	if (mask & BIT(PERF_CLOCK_MONOTONIC))
		*value++ = snap->mono_ns + own->mono_offset_ns;
	if (mask & BIT(PERF_CLOCK_MONOTONIC_RAW))
		*value++ = snap->raw_ns + own->mono_offset_ns;
	if (mask & BIT(PERF_CLOCK_BOOTTIME))
		*value++ = snap->mono_ns + fixed->offs_boot + own->boot_offset_ns;
	if (mask & BIT(PERF_CLOCK_TAI))
		*value++ = snap->mono_ns + fixed->offs_tai;
	if (!(mask & BIT(PERF_CLOCK_COUNTER)))
		return;

	if (likely(may_read_counter(event, snap))) {
		*value = snap->cycles;
	} else {
		*value = 0;
		payload->info |= PERF_CLOCKS_FLAG_NO_COUNTER << PERF_CLOCKS_FLAGS_SHIFT;
	}
}

/*
 * Each call gets a copy of fill_payload() that is cut down to what is known of
 * its mask. Return false if the mask takes more than a peek.
 */
static __always_inline bool fill_from_peek(struct perf_clocks_payload *payload,
					   const struct perf_event *event,
					   const struct clock_snapshot *snap,
					   const struct clock_fixed *fixed)
{
	unsigned long mask = event->attr.sample_clocks;

	/* GCC would narrow it to 16 bits, and then widen it again. */
	OPTIMIZER_HIDE_VAR(mask);
	if (likely(mask < BIT(PERF_CLOCK_BOOTTIME)))
		fill_payload(payload, event, snap, fixed, mask & (BIT(PERF_CLOCK_BOOTTIME) - 1));
	else if (mask == PERF_CLOCKS_ALL)
		fill_payload(payload, event, snap, fixed, PERF_CLOCKS_ALL);
	else if (mask < PERF_CLOCKS_ALL)
		fill_payload(payload, event, snap, fixed, mask);
	else
		return false;

	return true;
}

/* Add the auxiliary clocks of @event to @payload: first their values, then their words. */
void perf_clocks_put_aux(struct perf_clocks_payload *payload, const struct perf_event *event,
			 const struct clock_aux_set *aux)
{
	unsigned long mask = perf_clocks_aux_mask(event);
	u64 *word = (void *)payload + event->clocks.size - hweight8(mask) * sizeof(u64);
	u64 *value = word - hweight8(mask);
	unsigned int index;

	for_each_set_bit(index, &mask, CLOCK_AUX_NR) {
		const struct clock_aux_reading *reading = &aux->clock[index];

		*value++ = reading->ns;
		*word++ = reading->generation |
			  (u64)reading->state << PERF_CLOCKS_AUX_STATE_SHIFT |
			  (u64)reading->causes << PERF_CLOCKS_CAUSES_SHIFT |
			  (u64)reading->dither_ppb << PERF_CLOCKS_DITHER_SHIFT;
	}
}

static const struct clock_aux_set absent_aux;

#define POSIX_CLOCKS	(PERF_CLOCKS_ALL & ~(BIT(PERF_CLOCK_PERF) | BIT(PERF_CLOCK_COUNTER)))

/* The payload of any snapshot, with zeroes for the clocks that it does not know. */
static void make_payload(struct perf_clocks_payload *payload, const struct perf_event *event,
			 const struct clock_snapshot *snap)
{
	u16 mask = event->attr.sample_clocks, unknown = 0;

	fill_payload(payload, event, snap, &snap->fixed, mask);
	perf_clocks_put_aux(payload, event, &absent_aux);

	if (snap->flags & CLOCK_SNAPSHOT_UNCONVERTED) {
		unknown = POSIX_CLOCKS;
		payload->info |= PERF_CLOCKS_FLAG_UNAVAILABLE << PERF_CLOCKS_FLAGS_SHIFT;
	} else if (snap->flags & CLOCK_SNAPSHOT_UNAVAILABLE) {
		unknown = POSIX_CLOCKS | BIT(PERF_CLOCK_COUNTER);
	}

	if (unknown)
		memset(&payload->value[!!(mask & BIT(PERF_CLOCK_PERF))], 0,
		       hweight16(mask & unknown) * sizeof(u64));
}

/**
 * perf_sample_save_clocks - give a sample the clocks of another moment
 * @data:	the sample, which must be for @event alone
 * @event:	its event
 * @snap:	that moment
 * @payload:	where to keep the clocks until the sample is written
 */
void perf_sample_save_clocks(struct perf_sample_data *data, struct perf_event *event,
			     const struct clock_snapshot *snap,
			     struct perf_clocks_payload *payload)
{
	make_payload(payload, event, snap);
	data->clocks = payload;
	data->time = time_of(event, snap, &snap->fixed);
	data->sample_flags |= PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS;
}

static noinline void save_present_aux(struct perf_sample_data *data, struct perf_event *event,
				      struct perf_clocks_payload *payload)
{
	struct clock_snapshot snap;
	struct clock_aux_set aux;

	clock_snapshot_take_aux(clock_snapshot_take, &snap, perf_clocks_aux_mask(event), &aux);
	perf_sample_save_clocks(data, event, &snap, payload);
	perf_clocks_put_aux(payload, event, &aux);
}

static noinline void save_present(struct perf_sample_data *data, struct perf_event *event,
				  struct perf_clocks_payload *payload)
{
	struct clock_snapshot snap;

	if (perf_clocks_aux_mask(event)) {
		save_present_aux(data, event, payload);
		return;
	}

	clock_snapshot_take(&snap);
	perf_sample_save_clocks(data, event, &snap, payload);
}

/* Take the clocks now, into @payload, unless the driver has saved some. */
void perf_clocks_prepare(struct perf_sample_data *data, struct perf_event *event,
			 struct perf_clocks_payload *payload)
{
	struct clock_snapshot snap __uninitialized;
	const struct clock_fixed *fixed;
	unsigned int seq;

	if (data->sample_flags & PERF_SAMPLE_CLOCKS)
		return;

	data->clocks = payload;
	data->sample_flags |= PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS;

	guard(preempt_notrace)();

	if (likely(clock_snapshot_peek(&snap, &fixed, &seq))) {
		data->time = time_of(event, &snap, fixed);
		if (likely(fill_from_peek(payload, event, &snap, fixed) &&
			   !clock_snapshot_peek_failed(seq)))
			return;
	}
	save_present(data, event, payload);
}

/*
 * perf_event_header__init() for a PERF_RECORD_LOST, which shares @data with the
 * record that follows it. The time of a sample has to match its clocks, so an
 * event with clocks keeps the time and the IDs that @data has.
 */
void perf_clocks_init_lost(struct perf_event_header *header, struct perf_sample_data *data,
			   u16 size, struct perf_event *event)
{
	if (!has_sample_clocks(event)) {
		perf_event_header__init(header, data, PERF_RECORD_LOST, 0, size, event);
		return;
	}

	*header = (struct perf_event_header) {
		.type	= PERF_RECORD_LOST,
		.size	= size + (event->attr.sample_id_all ? event->id_header_size : 0),
	};
}

/* The driver writes this sample itself, out of a buffer of unknown age. */
static noinline void output_late(struct perf_output_handle *handle, struct perf_event *event)
{
	struct perf_clocks_payload payload;
	struct clock_snapshot snap;

	scoped_guard(preempt_notrace)
		clock_snapshot_take(&snap);
	perf_clocks_mark_late(&snap);

	make_payload(&payload, event, &snap);
	perf_output_copy(handle, &payload, event->clocks.size);
}

static __always_inline void copy_words(void *to, const void *from, size_t offset, size_t nr)
{
	memcpy(to + offset, from + offset, nr * sizeof(u64));
}

/* For 3 to 9 words, a loop costs more than copying some of them twice. */
static __always_inline void copy_payload(void *to, const struct perf_clocks_payload *from,
					 size_t size)
{
	copy_words(to, from, 0, 3);
	if (size <= 4 * sizeof(u64)) {
		copy_words(to, from, size - sizeof(u64), 1);
		return;
	}

	copy_words(to, from, size - 3 * sizeof(u64), 3);
	if (unlikely(size > 9 * sizeof(u64)))
		memcpy(to, from, size);
	else if (size > 6 * sizeof(u64))
		copy_words(to, from, 3 * sizeof(u64), 3);
}

void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event)
{
	size_t size = event->clocks.size;
	void *to = handle->addr;

	if (unlikely(!(data->sample_flags & PERF_SAMPLE_CLOCKS))) {
		output_late(handle, event);
		return;
	}

	perf_clocks_forget(data);
	if (unlikely(handle->size <= size)) {
		perf_output_copy(handle, data->clocks, size);
		return;
	}

	handle->addr += size;
	handle->size -= size;
	copy_payload(to, data->clocks, size);
}
