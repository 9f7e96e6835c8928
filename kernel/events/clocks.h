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

/* Software events share @data, and the next one may use another clock. */
static inline void perf_clocks_forget(struct perf_sample_data *data)
{
	data->sample_flags &= ~(PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS);
}

int perf_clocks_event_init(struct perf_event *event);
void perf_clocks_event_free(struct perf_event *event);
void perf_clocks_prepare(struct perf_sample_data *data, struct perf_event *event,
			 struct clock_snapshot *snap);
void perf_clocks_output(struct perf_output_handle *handle, struct perf_sample_data *data,
			struct perf_event *event);

#endif /* _KERNEL_EVENTS_CLOCKS_H */
