/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the ids that the threads of a recording had inside their containers. */
#ifndef __PERF_LATENCY_INPUT_NSPIDS_H
#define __PERF_LATENCY_INPUT_NSPIDS_H

#include <sys/types.h>

#include "util/latency/record/nspids-watch.h"

struct perf_session;

/*
 * Returns how many there are, or -ENOMEM. The caller frees *@ids. A tid that was reused
 * can occur more than once, in the order of time.
 */
ssize_t nspids__read(struct perf_session *session, struct nspid **ids);

#endif /* __PERF_LATENCY_INPUT_NSPIDS_H */
