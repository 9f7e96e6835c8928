/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last segments of a recorder, and a way to make one recording of them that starts at any
 * time. Times are on CLOCK_MONOTONIC_RAW.
 */
#ifndef __PERF_LATENCY_RECORD_HISTORY_H
#define __PERF_LATENCY_RECORD_HISTORY_H

#include <stdio.h>

#include "segment.h"

struct history;
struct history_cut;

/* NULL: out of memory. */
struct history *history__new(void);
void history__delete(struct history *history);

/* Both return 0, or -1 after a message. The first takes over the segment's descriptor. */
int history__add(struct history *history, const struct segment *segment);
int history__drop_oldest(struct history *history);

/* The *@nr segments, oldest first. */
const struct segment *history__segments(const struct history *history, size_t *nr);
u64 history__size(const struct history *history);

/*
 * Prepare a recording from @from_ns, or from the oldest time, to the end of the newest segment.
 * Without @has_samples it has only the markers and the clocks.
 * With them, it uses @history up. It is never freed, so this is for a child process.
 * NULL after a message.
 */
struct history_cut *history__cut(struct history *history, s64 from_ns, bool has_samples);
u64 history_cut__size(const struct history_cut *cut);
/* Write it as a perf.data. Errors are left in @out. */
void history_cut__write(const struct history_cut *cut, FILE *out);
/* A time shortly before its end. */
s64 history_cut__end(const struct history_cut *cut);
/* The sample time of @raw_ns, or of the nearest time that the recording has; 0 if unknown. */
s64 history_cut__sample_time(const struct history_cut *cut, s64 raw_ns);

#endif /* __PERF_LATENCY_RECORD_HISTORY_H */
