/* SPDX-License-Identifier: GPL-2.0 */
/* Gives arenas to the recorded programs, finds those that they have, and collects from all. */
#ifndef __PERF_LATENCY_RECORD_MARKER_RECORDER_H
#define __PERF_LATENCY_RECORD_MARKER_RECORDER_H

#include <stdbool.h>

struct evlist;
struct marker_recorder;
struct marker_writer;
struct nspids_watch;
struct target;

/*
 * Call this before the workload is forked: it puts what that needs in our environment and
 * among our descriptors. Returns NULL if markers are off, or after a warning.
 */
struct marker_recorder *marker_recorder__new(bool forks);
void marker_recorder__delete(struct marker_recorder *recorder);

/*
 * Let the programs make markers, once sync points are being taken. Returns a descriptor
 * that is readable when a program waits for marker_recorder__collect(), or -1.
 */
int marker_recorder__start(struct marker_recorder *recorder, struct evlist *evlist,
			   struct target *target, struct marker_writer *writer);
/*
 * Answer the programs that wait, and move the new markers to the writer. With @is_last, no
 * marker is left for later. Returns true if the next call should come soon.
 */
bool marker_recorder__collect(struct marker_recorder *recorder, struct nspids_watch *nspids,
			      bool is_last);

#endif /* __PERF_LATENCY_RECORD_MARKER_RECORDER_H */
