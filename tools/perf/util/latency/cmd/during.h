/* SPDX-License-Identifier: GPL-2.0 */
/* perf report --events --during: only the samples inside the spans of a log. */
#ifndef __PERF_LATENCY_CMD_DURING_H
#define __PERF_LATENCY_CMD_DURING_H

#include <regex.h>

#include "util/latency/input/options.h"

struct during_span;
struct perf_sample;
struct perf_session;

/* All zero lets every sample through. */
struct event_during {
	struct event_logs logs;
	const char *pattern;

	struct during_span *spans;
	size_t nr, allocated;
};

/* The argument of a --during. Returns 0, or -1 after a message. */
int event_during__compile(regex_t *regex, const char *pattern);

/* Read the logs. Returns 0, or -1 after a message. */
int event_during__open(struct event_during *during, struct perf_session *session);
void event_during__close(struct event_during *during);

bool __event_during__has(const struct event_during *during, const struct perf_sample *sample);

static inline bool event_during__skips(const struct event_during *during,
				       const struct perf_sample *sample)
{
	return during->nr && !__event_during__has(during, sample);
}

#endif /* __PERF_LATENCY_CMD_DURING_H */
