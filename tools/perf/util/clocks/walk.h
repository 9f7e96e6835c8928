/* SPDX-License-Identifier: GPL-2.0 */
/* A quick pass over the records of a perf.data file, apart from its session. */
#ifndef __PERF_CLOCKS_WALK_H
#define __PERF_CLOCKS_WALK_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_session;
union perf_event;

typedef void (*clock_walk_fn)(void *context, const union perf_event *event);

/*
 * Call @fn for each PERF_RECORD_EVENT_UPDATE and PERF_RECORD_TIME_CONV of
 * @session, which is no pipe, in host byte order. A second walk of the same file
 * reads only those records. For one thread at a time; @fn must not start another.
 */
void clock_walk__session(struct perf_session *session, clock_walk_fn fn, void *context);

/*
 * If the file was cut short, or its recorder was killed, shrink the session's
 * header to the records and features that are whole, and say so. Returns true if
 * no features are left to read.
 */
bool perf_session__salvage(struct perf_session *session);
/* If a recording in a directory needed its preamble, leave out the records that were cut. */
void perf_session__salvage_dir(struct perf_session *session);

#endif /* __PERF_CLOCKS_WALK_H */
