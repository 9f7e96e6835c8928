/* SPDX-License-Identifier: GPL-2.0 */
/* The entries of a log that fall in a recording, with the times and the ids of its samples. */
#ifndef __PERF_LATENCY_INPUT_STREAM_H
#define __PERF_LATENCY_INPUT_STREAM_H

#include <clocks/clock.h>

#include "options.h"

struct event_stream;
struct perf_session;
struct timelines;

/*
 * A span of markers is one MARKER_END, with a duration. A begin that has no end
 * comes after all other events, and an end that has no begin has no duration.
 */
enum marker_role { MARKER_NONE, MARKER_INSTANT, MARKER_BEGIN, MARKER_END };

/**
 * struct log_event - an entry, placed in the recording
 * @entry: as it was read
 * @time: the stamp; the bound includes the log's resolution
 * @start: start of the span
 * @end: end of the span
 * @span_bound: how far either end of the span may be off
 * @pid: the process as the recording numbers it, or -1
 * @tid: the thread likewise
 * @role: what it is, if it is a marker
 * @is_global: it is a span of perf clocks mark, which belongs to all threads
 */
struct log_event {
	struct log_entry entry;
	struct clock_time time;
	s64 start, end;
	u64 span_bound;
	s32 pid, tid;
	enum marker_role role;
	bool is_global;
};

/* Give @entry a copy of its text and its name; free() the text for both. Returns 0 or -ENOMEM. */
int log_entry__keep(struct log_entry *entry);

/* False, with a message, if no log can be matched with @session. */
bool event_stream__check_session(struct perf_session *session);

/*
 * Open @log and say what was detected. Without @timelines, ids stay as the log
 * gives them. NULL after a message.
 */
struct event_stream *event_stream__open(const struct event_log *log, struct perf_session *session,
					const struct timelines *timelines);
/* Return 1, 0 at the end, or -1 after a message. The text is valid until the next call. */
int event_stream__next(struct event_stream *stream, struct log_event *event);
/* Say what was left out. Takes NULL. */
void event_stream__close(struct event_stream *stream);

#endif /* __PERF_LATENCY_INPUT_STREAM_H */
