/* SPDX-License-Identifier: GPL-2.0 */
/* One pass over a recording, in a session of its own. */
#ifndef __PERF_LATENCY_INPUT_PASS_H
#define __PERF_LATENCY_INPUT_PASS_H

#include "util/data.h"
#include "util/tool.h"

struct event_pass {
	struct perf_tool tool;
	struct perf_data data;
	struct perf_session *session;
};

/* What the samples of an event say about a thread. */
enum event_role {
	ROLE_OTHER,
	/* It is on a CPU. */
	ROLE_CPU,
	/* It leaves the CPU. */
	ROLE_SWITCH,
	/* It wakes another. */
	ROLE_WAKING,
};

/*
 * Open the file, with a tool that keeps track of threads and their names. Set
 * more callbacks, then process the session's events. Returns 0, or less after
 * a message. Close also after a failure.
 */
int event_pass__open(struct event_pass *pass, const char *path, bool force);
void event_pass__close(struct event_pass *pass);
/*
 * Process the events with @tool, a copy of @pass->tool with a callback for
 * samples, so that their stacks can be resolved. Returns 0, or -1 after a message.
 */
int event_pass__read_stacks(struct event_pass *pass, struct perf_tool *tool);

/* Only the first event that fits a role has it, but a wake-up may be sampled twice. */
enum event_role event_role__of(struct evsel *evsel);
/* The thread that a ROLE_WAKING sample wakes, and the thread that a tracepoint ran in. */
s32 event_role__woken(struct evsel *evsel, struct perf_sample *sample);
s32 event_role__current(struct evsel *evsel, struct perf_sample *sample);

enum event_context { CONTEXT_THREAD, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ };

enum event_context event_role__context(struct evsel *evsel, struct perf_sample *sample);

#endif /* __PERF_LATENCY_INPUT_PASS_H */
