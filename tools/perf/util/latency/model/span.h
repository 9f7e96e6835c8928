/* SPDX-License-Identifier: GPL-2.0 */
/* A request or an instant, from a log, a trace or markers. Its times are those of samples. */
#ifndef __PERF_LATENCY_MODEL_SPAN_H
#define __PERF_LATENCY_MODEL_SPAN_H

#include <clocks/clock.h>

/*
 * A span of markers is one MARKER_END that has a duration. A begin without an end comes after
 * all other spans, and an end without a begin has no duration.
 */
enum marker_role { MARKER_NONE, MARKER_INSTANT, MARKER_BEGIN, MARKER_END };

/**
 * struct span_ids - what a line says of its thread and of its trace
 * @pid: the process as the recording numbers it, or -1
 * @tid: the thread likewise
 * @thread_name: empty if the line has none, like the other texts
 * @thread_name_is_tail: the start of that name may be missing
 * @program: the name of the process
 * @trace: the id of the trace, in hexadecimal
 * @span: that of the span within the trace
 * @parent: that of its parent
 */
struct span_ids {
	s32 pid, tid;
	char thread_name[48];
	bool thread_name_is_tail;
	char program[16];
	char trace[33], span[17], parent[17];
};

/**
 * struct span - one entry of a log, placed in the recording
 * @start: its start
 * @end: its end; the same as @start without a duration
 * @bound: how far either end may be off
 * @stamp: the time that the line states
 * @resolution_ns: how far the duration may be off
 * @has_duration: it is a request, and not an instant
 * @is_global: it is from perf clocks mark, and belongs to all threads
 * @text_is_cut: @text is only the start of the entry
 * @is_written_later: a logger wrote it, so its write says nothing of its thread or its end
 * @role: what it is, if it is from markers
 * @ids: its thread and its trace
 * @source: the path of the log
 * @line: the number of its first line
 * @text: the entry as it was written, which is not safe to print
 * @text_len: the length of @text
 * @message: the offset in @text of what follows a leading stamp
 * @name: what its format calls it, or NULL
 */
struct span {
	s64 start, end;
	u64 bound;
	struct clock_time stamp;
	u64 resolution_ns;
	bool has_duration, is_global, text_is_cut, is_written_later;
	enum marker_role role;
	struct span_ids ids;
	const char *source;
	u64 line;
	const char *text;
	size_t text_len, message;
	const char *name;
};

static inline u64 span__ns(const struct span *span)
{
	return span->end - span->start;
}

/* May more than a tenth of it belong to something else? */
static inline bool span__is_coarse(const struct span *span)
{
	return span->bound > span__ns(span) / 10;
}

#define SPAN_SUBJECT_MAX	1024

enum subject_kind { SUBJECT_NONE, SUBJECT_HTTP, SUBJECT_SQL };

/* Store its HTTP method and path, or its SQL statement, in @subject if its text has either. */
enum subject_kind span__subject(const struct span *span, char subject[SPAN_SUBJECT_MAX]);

/* A copy that has its own text and name, in one block for free(). NULL: out of memory. */
struct span *span__copy(const struct span *span);

#endif /* __PERF_LATENCY_MODEL_SPAN_H */
