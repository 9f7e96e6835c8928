/* SPDX-License-Identifier: GPL-2.0 */
/* Even samples of the requests: one of all, and one for each name. */
#ifndef __PERF_LATENCY_ANALYSIS_STUDY_POOL_H
#define __PERF_LATENCY_ANALYSIS_STUDY_POOL_H

#include "study.h"

struct request_pool {
	/* NULL in the pool of all. */
	char *name;
	u64 nr_seen;
	/* Without their texts. */
	struct request *sample;
	size_t nr;
};

struct request_pools {
	struct request_pool all;
	struct hashmap by_name;
	unsigned short seed[3];
};

void request_pools__init(struct request_pools *pools);
/* Returns 0 or -ENOMEM. */
int request_pools__add(struct request_pools *pools, const struct request *request);
/* The pool of the name of @entry, or NULL. Only the first few thousand names have one. */
struct request_pool *request_pools__find(const struct request_pools *pools,
					 const struct log_entry *entry);
void request_pools__exit(struct request_pools *pools);

#endif /* __PERF_LATENCY_ANALYSIS_STUDY_POOL_H */
