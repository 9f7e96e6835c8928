/* SPDX-License-Identifier: GPL-2.0 */
/* The entries of a log that fall in a recording, with the times and the ids of its samples. */
#ifndef __PERF_LATENCY_INPUT_STREAM_H
#define __PERF_LATENCY_INPUT_STREAM_H

#include "util/latency/model/span.h"
#include "options.h"

struct event_stream;
struct model;
struct perf_session;

/* False, with a message, if no log can be matched with @session. */
bool event_stream__check_session(struct perf_session *session);

/*
 * Open @log and say what was detected. Without @model, ids stay as the log gives
 * them, and the log is not checked against the schedule. NULL after a message.
 */
struct event_stream *event_stream__open(const struct event_log *log, struct perf_session *session,
					struct model *model);
/* Return 1, 0 at the end, or -1 after a message. The texts last until the next call. */
int event_stream__next(struct event_stream *stream, struct span *span);
/* Say what was left out. Takes NULL. */
void event_stream__close(struct event_stream *stream);

#endif /* __PERF_LATENCY_INPUT_STREAM_H */
