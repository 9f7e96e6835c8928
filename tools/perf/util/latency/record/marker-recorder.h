/* SPDX-License-Identifier: GPL-2.0 */
/* The marker side of perf record. Every function takes a NULL recorder. */
#ifndef __PERF_LATENCY_RECORD_MARKER_RECORDER_H
#define __PERF_LATENCY_RECORD_MARKER_RECORDER_H

#include <stddef.h>

struct evlist;
struct marker_recorder;
struct nspids_watch;
struct target;

/*
 * Before the workload is forked: put what it needs in our environment and among
 * our descriptors. NULL, after a warning, if there can be no markers.
 */
struct marker_recorder *marker_recorder__new(struct evlist *evlist, bool forks);

/* Once sync points are being taken. The markers are read on the thread of @nspids. */
void marker_recorder__start(struct marker_recorder *recorder, struct evlist *evlist,
			    struct target *target, struct nspids_watch *nspids,
			    int (*write)(void *context, void *record, size_t size), void *context);

/* Each returns 0, or less on error. */

/* Write what is waiting. A descriptor among those that @evlist polls says when. */
int marker_recorder__flush(struct marker_recorder *recorder);
/* Write all markers up to now, before the last sync points of a file. */
int marker_recorder__end_file(struct marker_recorder *recorder);

/* After the thread of @nspids has ended. */
void marker_recorder__delete(struct marker_recorder *recorder);

#endif /* __PERF_LATENCY_RECORD_MARKER_RECORDER_H */
