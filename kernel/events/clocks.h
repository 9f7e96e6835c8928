/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CLOCKS_H
#define _KERNEL_EVENTS_CLOCKS_H

#include <linux/bitops.h>
#include <linux/clock_snapshot.h>
#include <linux/clock_snapshot_aux.h>
#include <linux/perf_clocks.h>

#define PERF_CLOCKS_ALL		(BIT(PERF_CLOCK_MAX) - 1)

/* The mask of the clocks that an event may ask for. */
static inline u16 perf_clocks_known(void)
{
	u16 mask = PERF_CLOCKS_ALL;

	if (IS_ENABLED(CONFIG_POSIX_AUX_CLOCKS))
		mask |= GENMASK(PERF_CLOCK_AUX_NR - 1, 0) << PERF_CLOCK_AUX;
	return mask;
}

/* Bit n is set if @event has CLOCK_AUX + n. */
static inline u8 perf_clocks_aux_mask(const struct perf_event *event)
{
	return IS_ENABLED(CONFIG_POSIX_AUX_CLOCKS) ?
	       PERF_CLOCKS_AUX_MASK(event->attr.sample_clocks) : 0;
}

/* The size of the payload in bytes. */
static inline u16 perf_clocks_size(const struct perf_event *event)
{
	unsigned int words = 2 + hweight16(event->attr.sample_clocks);

	words += hweight8(perf_clocks_aux_mask(event));
	return words * sizeof(u64);
}

/* The payload of @data goes out of scope, and a software event can use @data again. */
static inline void perf_clocks_forget(struct perf_sample_data *data)
{
	data->sample_flags &= ~(PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS);
}

int perf_clocks_event_init(struct perf_event *event);
void perf_clocks_event_free(struct perf_event *event);
void perf_clocks_prepare(struct perf_sample_data *data, struct perf_event *event,
			 struct perf_clocks_payload *payload);
void perf_clocks_put_aux(struct perf_clocks_payload *payload, const struct perf_event *event,
			 const struct clock_aux_set *aux);
void perf_clocks_init_lost(struct perf_event_header *header, struct perf_sample_data *data,
			   u16 size, struct perf_event *event);
void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event);

#endif /* _KERNEL_EVENTS_CLOCKS_H */
