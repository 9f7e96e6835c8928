/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Make the slices of threads from the records of waits.bpf.c. This knows nothing of perf's
 * samples, so a test can feed it by hand.
 *
 * Each record says all that its thread did in a stretch of time. So a lost record spoils no
 * other: the time that none covers is unknown. If memory runs out, the finish says so.
 */
#ifndef __PERF_LATENCY_INPUT_STRETCHES_H
#define __PERF_LATENCY_INPUT_STRETCHES_H

#include "util/bpf_skel/waits.h"
#include "util/latency/model/model.h"

struct stretches;

/* NULL: out of memory. */
struct stretches *stretches__new(void);
/* Call this after schedule__finish(). It frees @stretches. Returns 0 or -ENOMEM. */
int stretches__finish(struct stretches *stretches, struct model *model);

/* A sample at @time had @record. @thread may be NULL. @place has the stack of the wait. */
void stretches__add(struct stretches *stretches, s64 time, struct model_thread *thread,
		    const struct wait_record *record, struct slice place);
void stretches__wake(struct stretches *stretches, const struct wake_record *record,
		     struct wake wake);

#endif /* __PERF_LATENCY_INPUT_STRETCHES_H */
