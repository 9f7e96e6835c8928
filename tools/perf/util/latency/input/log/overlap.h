/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_OVERLAP_H
#define __PERF_LATENCY_INPUT_LOG_OVERLAP_H

#include "settle.h"

/* Return 0 if the log's @span meets the recording, else -ERANGE with both spans and a cause. */
int log_overlap__check(const struct log_settler *s, const struct log_span *span);

#endif /* __PERF_LATENCY_INPUT_LOG_OVERLAP_H */
