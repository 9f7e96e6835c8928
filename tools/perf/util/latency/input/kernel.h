/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's frames of a sample say about a wait or a wake-up. It takes no unwinding. */
#ifndef __PERF_LATENCY_INPUT_KERNEL_H
#define __PERF_LATENCY_INPUT_KERNEL_H

#include "util/latency/model/thread.h"

struct hashmap;
struct machine;
struct perf_sample;

enum irq_context { CONTEXT_THREAD, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ };

/* @cache is an id map, which remembers each address. */
enum wait_kind kernel__wait_kind(struct hashmap *cache, struct machine *machine,
				 const struct perf_sample *sample);
enum wake_kind kernel__wake_kind(struct hashmap *cache, struct machine *machine,
				 const struct perf_sample *sample, enum irq_context context);

#endif /* __PERF_LATENCY_INPUT_KERNEL_H */
