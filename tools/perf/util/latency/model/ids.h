/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_MODEL_IDS_H
#define __PERF_LATENCY_MODEL_IDS_H

#include <linux/compiler.h>

#include "util/hashmap.h"

static inline size_t id_map__hash(long key, void *context __maybe_unused)
{
	return key;
}

static inline bool id_map__equal(long a, long b, void *context __maybe_unused)
{
	return a == b;
}

/* A hashmap whose keys are pids or tids. */
static inline void id_map__init(struct hashmap *map)
{
	hashmap__init(map, id_map__hash, id_map__equal, NULL);
}

#endif /* __PERF_LATENCY_MODEL_IDS_H */
