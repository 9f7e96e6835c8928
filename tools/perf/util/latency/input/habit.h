/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the schedule says about one write of a line: whether the writer did the work that the
 * line tells of, and how long before the write that work ended.
 */
#ifndef __PERF_LATENCY_INPUT_HABIT_H
#define __PERF_LATENCY_INPUT_HABIT_H

#include "util/latency/model/model.h"
#include "util/latency/model/span.h"

/* @thread began to write the line of @span at @time. Its write before that ended at @previous. */
struct line_write {
	const struct span *span;
	const struct model_thread *thread;
	s64 time, previous;
};

enum write_sign {
	/* The writer took the request, computed for it or waited for it. */
	SIGN_OWN,
	/* The line is of another thread, or the writer was only woken to write it. */
	SIGN_HANDED,
	/* It did what a worker does, but also a logging thread that polls or has other logs. */
	SIGN_EITHER,
	/* The writer has not waited since its last line. */
	SIGN_BUSY,
	SIGN_UNKNOWN,
	SIGN_NR,
};

enum write_sign line_write__sign(const struct line_write *write, const struct model *model);
/* Does the line name a thread or a process that is not the writer? */
bool line_write__is_foreign(const struct line_write *write, const struct model *model);
/* Was the line written before the end that it states? */
bool line_write__is_early(const struct line_write *write);
/* Did the line lie in a buffer? */
bool line_write__is_late(const struct line_write *write);
/* The most time from the end of the span to the write, if the writer did the work. */
u64 line_write__delay_ns(const struct line_write *write);

#endif /* __PERF_LATENCY_INPUT_HABIT_H */
