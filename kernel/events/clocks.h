/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_CLOCKS_H
#define _KERNEL_EVENTS_CLOCKS_H

#include <linux/bitops.h>
#include <linux/clock_snapshot.h>
#include <linux/perf_clocks.h>

#define PERF_CLOCKS_ALL		(BIT(PERF_CLOCK_MAX) - 1)

/* The size of the payload in bytes. */
static inline u16 perf_clocks_size(const struct perf_event *event)
{
	return (2 + hweight16(event->attr.sample_clocks)) * sizeof(u64);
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
void perf_clocks_init_lost(struct perf_event_header *header, struct perf_sample_data *data,
			   u16 size, struct perf_event *event);
void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event);

#endif /* _KERNEL_EVENTS_CLOCKS_H */
