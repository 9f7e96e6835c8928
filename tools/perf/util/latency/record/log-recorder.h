/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf record --log: a note of each write to a log, by any process. A note has a hash of the
 * text, and never the text. All functions but the first take NULL, and then do nothing.
 */
#ifndef __PERF_LATENCY_RECORD_LOG_RECORDER_H
#define __PERF_LATENCY_RECORD_LOG_RECORDER_H

#include <stdbool.h>
#include <linux/compiler.h>

struct log_recorder;
struct option;
struct spool;

#ifdef HAVE_LATENCY_SUPPORT

/* Add a log to the recorder that the option points to, which is NULL at first. */
int log_recorder__parse_option(const struct option *option, const char *path, int unset);
/* @can_store: the output is a file that has clocks. Returns 0, or -1 after a message. */
int log_recorder__attach(struct log_recorder *recorder, bool can_store);
/* Call this often. Writes are noted from the first call on. */
void log_recorder__store(struct log_recorder *recorder, struct spool *spool);
void log_recorder__delete(struct log_recorder *recorder);

#else

static inline int log_recorder__attach(struct log_recorder *recorder __maybe_unused,
				       bool can_store __maybe_unused)
{
	return 0;
}

static inline void log_recorder__delete(struct log_recorder *recorder __maybe_unused)
{
}

#endif /* HAVE_LATENCY_SUPPORT */
#endif /* __PERF_LATENCY_RECORD_LOG_RECORDER_H */
