/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_CHROME_H
#define __PERF_LATENCY_INPUT_LOG_CHROME_H

/* The events of a Chrome trace, as the file has them. */

#include <string.h>
#include "format.h"

enum chrome_kind {
	CHROME_INSTANT,
	CHROME_SPAN,
	CHROME_BEGIN,
	CHROME_END,
};

struct chrome_time {
	s64 ns, resolution_ns;
};

/*
 * @number: its place in the file
 * @strings: its name; then a key, which the two ends of a span share; then its
 *	category and arguments. Each ends in a NUL.
 */
struct chrome_event {
	struct chrome_time time, duration;
	u64 line, number;
	s32 pid, tid;
	enum chrome_kind kind;
	char strings[];
};

/*
 * @clock: the clock that the file names, if any
 * @origin: what its times count from
 * @is_clang: it has the member that clang -ftime-trace writes
 */
struct chrome_trace {
	struct chrome_event **events;
	size_t nr;
	enum log_clock clock;
	struct chrome_time origin;
	bool is_clang;
};

static inline const char *chrome_event__key(const struct chrome_event *event)
{
	return event->strings + strlen(event->strings) + 1;
}

static inline const char *chrome_event__details(const struct chrome_event *event)
{
	return chrome_event__key(event) + strlen(chrome_event__key(event)) + 1;
}

/* Return 0 or a negative errno. In either case the caller frees the events and their array. */
int chrome_trace__read(struct chrome_trace *trace, struct log_source *src,
		       struct log_format *format);

#endif /* __PERF_LATENCY_INPUT_LOG_CHROME_H */
