/* SPDX-License-Identifier: GPL-2.0 */
/* The markers of a recording, held in memory as the file has them: about three bytes each. */
#ifndef __PERF_LATENCY_INPUT_MARKER_STORE_H
#define __PERF_LATENCY_INPUT_MARKER_STORE_H

#include <stddef.h>

struct marker_block;
struct marker_store;
struct perf_session;

/* Leaves *@store NULL if the recording has no trace of markers. Returns 0 or -ENOMEM. */
int marker_store__load(struct perf_session *session, struct marker_store **store);
void marker_store__delete(struct marker_store *store);

/* The *@nr blocks, sorted by writer and then by their place in its series. */
struct marker_block *const *marker_store__blocks(const struct marker_store *store, size_t *nr);
/* Say what was lost, under the name @path. @nr_damaged more blocks could not be unpacked. */
void marker_store__warn(const struct marker_store *store, const char *path, size_t nr_damaged);

#endif /* __PERF_LATENCY_INPUT_MARKER_STORE_H */
