/* SPDX-License-Identifier: GPL-2.0 */
/* Markers that the kernel stamps: PERF_EVENT_IOC_MARKER, on an event that the workload inherits. */
#ifndef __PERF_LATENCY_RECORD_MARKER_EVENT_H
#define __PERF_LATENCY_RECORD_MARKER_EVENT_H

#include "marker-writer.h"

struct marker_event;

/*
 * Open the event and name it in our environment. @bequeath copies a descriptor for the
 * workload. Returns NULL if the kernel has no markers; the next three functions take that.
 */
struct marker_event *marker_event__new(int (*bequeath)(int fd));
/* Call this after the recording has mapped its buffers, which need the locked memory more. */
void marker_event__map(struct marker_event *event);
void marker_event__drain(struct marker_event *event, struct marker_writer *writer);
void marker_event__delete(struct marker_event *event);

/* Make a marker in the workload. Returns 0, -ENOENT if it has no such event, or -errno. */
int marker_event__put(unsigned int kind, const char *name, size_t len);

#endif /* __PERF_LATENCY_RECORD_MARKER_EVENT_H */
