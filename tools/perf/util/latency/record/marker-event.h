/* SPDX-License-Identifier: GPL-2.0 */
/* Markers that the kernel stamps: PERF_EVENT_IOC_MARKER, on an event that the workload inherits. */
#ifndef __PERF_LATENCY_RECORD_MARKER_EVENT_H
#define __PERF_LATENCY_RECORD_MARKER_EVENT_H

#include "util/clocks/record/ring.h"
#include "spool.h"

/* With @fd -1 and the rest zero, there is none, and the functions do nothing. */
struct marker_event {
	int fd;
	struct clock_ring ring;
	u64 position, nr_lost;
};

/*
 * If the kernel has markers, open the event and name it in our environment.
 * @bequeath copies a descriptor for the workload.
 */
void marker_event__offer(struct marker_event *event, int (*bequeath)(int fd));
/* After the recording's own buffers, which have the first claim on locked memory. */
void marker_event__map(struct marker_event *event);
void marker_event__drain(struct marker_event *event, struct marker_spool *spool);
void marker_event__close(struct marker_event *event);

/* In the workload. Returns 0, -ENOENT if it has no such event, or another -errno. */
int marker_event__put(unsigned int kind, const char *name, size_t len);

#endif /* __PERF_LATENCY_RECORD_MARKER_EVENT_H */
