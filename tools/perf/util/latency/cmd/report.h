/* SPDX-License-Identifier: GPL-2.0 */
/* perf report --events --during: only the samples inside the spans of a log. */
#ifndef __PERF_LATENCY_CMD_REPORT_H
#define __PERF_LATENCY_CMD_REPORT_H

#include <stdbool.h>
#include <linux/compiler.h>

struct perf_sample;
struct perf_session;

#ifdef HAVE_LATENCY_SUPPORT

#include "util/latency/input/options.h"
#include "pattern.h"

/* All zeroes lets every sample through. */
struct report_during {
	struct event_logs logs;
	struct span_pattern pattern;
	bool takes_any_thread;

	struct thread_window *windows;
	size_t nr, allocated;
};

/* This brings its own comma. */
#define OPT_REPORT_DURING(during)								\
	OPT_DURING(&(during)->pattern, "only the markers, or the lines of --events, that match"), \
	OPT_BOOLEAN(0, "any-thread", &(during)->takes_any_thread,				\
		    "a line with no tid takes the samples of its process, or of all"),		\
	OPT_EVENTS(&(during)->logs, "profile only the spans of this log's lines"),

/* Read the logs. Returns 0, or -1 after a message. */
int report_during__open(struct report_during *during, struct perf_session *session);
void report_during__close(struct report_during *during);
bool report_during__skips(const struct report_during *during, const struct perf_sample *sample);

#else

struct report_during {
};

#define OPT_REPORT_DURING(during)

static inline int report_during__open(struct report_during *during __maybe_unused,
				      struct perf_session *session __maybe_unused)
{
	return 0;
}

static inline void report_during__close(struct report_during *during __maybe_unused)
{
}

static inline bool report_during__skips(const struct report_during *during __maybe_unused,
					const struct perf_sample *sample __maybe_unused)
{
	return false;
}

#endif

#endif /* __PERF_LATENCY_CMD_REPORT_H */
