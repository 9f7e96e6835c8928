/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue of private PERF_RECORD_EVENT_UPDATE records, from the thread that makes
 * them to the one that writes the file. The caller does the locking.
 */
#ifndef __PERF_LATENCY_RECORD_SPOOL_H
#define __PERF_LATENCY_RECORD_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#define SPOOL_BODY_MAX	(16 * 1024)

struct spool;
struct spool_buffer;

/* A full spool refuses new records or, with @overwrite, forgets its oldest ones. */
struct spool *spool__new(u64 event_id, bool overwrite);
void spool__delete(struct spool *spool);

/* Returns room for the body of a record, or NULL if the spool is full. */
void *spool__start(struct spool *spool);
/* Queue the record that was started, with a body of @size bytes. */
void spool__finish(struct spool *spool, u64 subtype, size_t size);

/* Accept any number of records until the next spool__take(). */
void spool__lift_limit(struct spool *spool);
/* The bytes that were queued since the last spool__take(). */
size_t spool__size(const struct spool *spool);
struct spool_buffer *spool__take(struct spool *spool);
/* Write and free what was taken. This needs no lock. Returns 0, or less on error. */
int spool_buffer__write(struct spool_buffer *buffer,
			int (*write)(void *context, void *records, size_t size), void *context);

#endif /* __PERF_LATENCY_RECORD_SPOOL_H */
