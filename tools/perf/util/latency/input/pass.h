/* SPDX-License-Identifier: GPL-2.0 */
/* One pass over the records of a file, which numbers its samples the same way each time. */
#ifndef __PERF_LATENCY_INPUT_PASS_H
#define __PERF_LATENCY_INPUT_PASS_H

#include "util/data.h"
#include "util/tool.h"

struct pass {
	struct perf_tool tool;
	struct perf_data data;
	struct perf_session *session;
	/* Whoever handles a sample counts it here first. That number refers to its stack. */
	u32 nr_samples;
};

/* Each returns 0, or -1 after a message. */

/* Open @path. Set the callbacks of @pass->tool next. Close the pass also after a failure. */
int pass__open(struct pass *pass, const char *path, bool force);
/* Process the records. If that is slow, a terminal sees @title and the progress. */
int pass__run(struct pass *pass, const char *title);
void pass__close(struct pass *pass);

/*
 * Show progress on standard error if that is a terminal, and the work has taken over a second.
 * @percent is negative if the end is not known. Clear the line before printing anything else.
 */
void progress__show(const char *title, int percent);
void progress__clear(void);

#endif /* __PERF_LATENCY_INPUT_PASS_H */
