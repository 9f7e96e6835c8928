/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perf record collects for the latency commands: markers, the ids that threads have in
 * their containers, and when cgroups were throttled. Every function takes a NULL recorder and
 * then does nothing.
 */
#ifndef __PERF_LATENCY_RECORD_RECORDER_H
#define __PERF_LATENCY_RECORD_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>

struct evlist;
struct latency_recorder;
struct log_recorder;
struct target;

typedef int (*latency_write_t)(void *context, void *records, size_t size);

#ifdef HAVE_LATENCY_SUPPORT

/* Call this before the workload is forked. Returns NULL after a warning. */
struct latency_recorder *latency_recorder__new(struct evlist *evlist, bool forks,
					       latency_write_t write, void *context);
/* Collect the notes of @logs too, which may be NULL and must outlast @recorder. */
void latency_recorder__add_logs(struct latency_recorder *recorder, struct log_recorder *logs);
/* Start to collect, on a thread of its own, once sync points are being taken. */
void latency_recorder__start(struct latency_recorder *recorder, struct target *target);
/*
 * Write what is due; a descriptor among those that the evlist polls says when. This and
 * the next return 0, or less on error.
 */
int latency_recorder__flush(struct latency_recorder *recorder);
/* Write everything up to now. Call this before the last sync points of a file are taken. */
int latency_recorder__end_file(struct latency_recorder *recorder);
void latency_recorder__delete(struct latency_recorder *recorder);

#else

static inline struct latency_recorder *
latency_recorder__new(struct evlist *evlist __maybe_unused, bool forks __maybe_unused,
		      latency_write_t write __maybe_unused, void *context __maybe_unused)
{
	return NULL;
}

static inline void latency_recorder__add_logs(struct latency_recorder *recorder __maybe_unused,
					      struct log_recorder *logs __maybe_unused)
{
}

static inline void latency_recorder__start(struct latency_recorder *recorder __maybe_unused,
					   struct target *target __maybe_unused)
{
}

static inline int latency_recorder__flush(struct latency_recorder *recorder __maybe_unused)
{
	return 0;
}

static inline int latency_recorder__end_file(struct latency_recorder *recorder __maybe_unused)
{
	return 0;
}

static inline void latency_recorder__delete(struct latency_recorder *recorder __maybe_unused)
{
}

#endif /* HAVE_LATENCY_SUPPORT */
#endif /* __PERF_LATENCY_RECORD_RECORDER_H */
