/* SPDX-License-Identifier: GPL-2.0 */
/* The spans of one recording, from its markers and its logs, for spans and diff. */
#ifndef __PERF_LATENCY_CMD_MEASURE_H
#define __PERF_LATENCY_CMD_MEASURE_H

#include "util/latency/analysis/measured.h"
#include "common.h"

/*
 * Fill @measured from @input, which is open, and give the spans their numbers in @names.
 * @pattern is that of --name. If @input has a model, the spans get their threads.
 * Returns 0, or -1 after a message.
 */
int latency_input__measure(struct latency_input *input, const struct span_pattern *pattern,
			   struct names *names, struct measured *measured);

#endif /* __PERF_LATENCY_CMD_MEASURE_H */
