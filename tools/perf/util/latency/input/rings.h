/* SPDX-License-Identifier: GPL-2.0 */
/* Which records of each CPU's ring buffer may be missing. This is private to schedule.c. */
#ifndef __PERF_LATENCY_INPUT_RINGS_H
#define __PERF_LATENCY_INPUT_RINGS_H

#include "schedule.h"

struct rings;

/* NULL: out of memory. */
struct rings *rings__new(void);
void rings__delete(struct rings *rings);

/* A record was made. After it, a recorded thread is on that CPU, or is not, or as before. */
enum ring_load { RING_BUSY, RING_IDLE, RING_AS_BEFORE };

void rings__see(struct rings *rings, struct origin at, enum ring_load load);
/* These are the calls of the same names in schedule.h. The first returns 0 or -ENOMEM. */
int rings__lost(struct rings *rings, struct origin at, u64 nr_records);
void rings__lost_in_all(struct rings *rings, u16 cpu, u64 nr_records);
void rings__overwritable(struct rings *rings, struct origin at, size_t size);

/* The time of the last record of @cpu, or 0. */
s64 rings__last_time(const struct rings *rings, u16 cpu);

/* Work out all gaps, and store those of @model. Returns 0 or -ENOMEM. */
int rings__finish(struct rings *rings, struct model *model);

/*
 * Narrow the times from @start to @end to the part in which records of @cpu may be missing;
 * with NO_CPU, those of any CPU. False if there is no such part.
 */
bool rings__hide(const struct rings *rings, const struct model *model, u16 cpu, s64 *start,
		 s64 *end);

#endif /* __PERF_LATENCY_INPUT_RINGS_H */
