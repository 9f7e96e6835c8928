/* SPDX-License-Identifier: GPL-2.0 */
/* The samples that waits.bpf.c makes. */
#ifndef __PERF_LATENCY_INPUT_WAIT_SAMPLES_H
#define __PERF_LATENCY_INPUT_WAIT_SAMPLES_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>
#include "util/bpf_skel/waits.h"

struct evsel;
struct perf_sample;

/* Which of the program's events is this? OUTPUT_NR if it is none of them. */
enum wait_output evsel__wait_output(struct evsel *evsel);
/* Copy the record of @sample, in our byte order. False if the sample has less than @size bytes. */
bool wait_sample__read(const struct perf_sample *sample, const struct evsel *evsel, void *record,
		       size_t size);

#endif /* __PERF_LATENCY_INPUT_WAIT_SAMPLES_H */
