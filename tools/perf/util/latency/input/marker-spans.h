/* SPDX-License-Identifier: GPL-2.0 */
/* The markers of a recording as the events of a log: each end with its begin. */
#ifndef __PERF_LATENCY_INPUT_MARKER_SPANS_H
#define __PERF_LATENCY_INPUT_MARKER_SPANS_H

#include "stream.h"

struct clock_recording;
struct marker_spans;

/* These are as the functions of an event_stream, for a log that has markers. */
struct marker_spans *marker_spans__open(const struct event_log *log,
					struct clock_recording *recording);
int marker_spans__next(struct marker_spans *spans, struct span *span);
void marker_spans__close(struct marker_spans *spans);

#endif /* __PERF_LATENCY_INPUT_MARKER_SPANS_H */
