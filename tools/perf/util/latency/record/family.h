/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that a recording follows: its targets, its workload and their descendants. */
#ifndef __PERF_LATENCY_RECORD_FAMILY_H
#define __PERF_LATENCY_RECORD_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct evlist;
struct family;

/* Call this after the recording has mapped its buffers, and before the workload runs. */
struct family *family__new(struct evlist *evlist);
void family__delete(struct family *family);

/*
 * Catch up with the forks and exits in the workload, and call @mapped for each file
 * that it has mapped. Returns true if there was much to read.
 */
bool family__update(struct family *family,
		    void (*mapped)(void *context, pid_t pid, u64 inode, const char *name),
		    void *context);
bool family__has(const struct family *family, pid_t pid);

#endif /* __PERF_LATENCY_RECORD_FAMILY_H */
