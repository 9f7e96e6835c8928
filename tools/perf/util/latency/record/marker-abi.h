/* SPDX-License-Identifier: GPL-2.0 */
/* What perf shares with the programs that it records. */
#ifndef __PERF_LATENCY_RECORD_MARKER_ABI_H
#define __PERF_LATENCY_RECORD_MARKER_ABI_H

/* perf makes markers only in perf clocks mark. */
#define PERF_MARKER_LAZY
#include "include/perf/perf_marker.h"

/* The number of the descriptor that takes PERF_EVENT_IOC_MARKER, a colon, and the event's ID. */
#define PERF_MARKER_EVENT_ENV	"PERF_MARKER_EVENT"

#define MARKER_KIND_MASK	(PERF_MARKER_GLOBAL - 1)
#define MARKER_KIND_BITS	3

static inline bool marker_kind__is_valid(unsigned int kind)
{
	return kind & MARKER_KIND_MASK && !(kind >> MARKER_KIND_BITS);
}

#endif /* __PERF_LATENCY_RECORD_MARKER_ABI_H */
