/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_PAIRS_H
#define __PERF_LATENCY_INPUT_LOG_PAIRS_H

/* The spans of a trace that have begun and not ended. Those with the same key nest. */

#include "error.h"
#include "log.h"

#define LOG_OPEN_SPANS_MAX	(1024 * 1024)

/* All zero is empty. */
struct log_pairs {
	void *nests;
	size_t nr;
	struct log_begun *ended;
};

/* Keep a copy of the @size bytes at @data. Return 0, or a negative errno. */
int log_pairs__begin(struct log_pairs *pairs, const char *key, const void *data, size_t size,
		     struct log_error *err);
/* The data of the innermost span with @key, valid until the next call; NULL if none is open. */
const void *log_pairs__end(struct log_pairs *pairs, const char *key);
void log_pairs__clear(struct log_pairs *pairs);

#endif /* __PERF_LATENCY_INPUT_LOG_PAIRS_H */
