// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <clocks/array.h>

#include "study-pool.h"

#define SAMPLE_SIZE	256
#define MAX_NAMES	4096
#define NAME_MAX_LEN	255

static size_t name__hash(long key, void *context __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool name__equal(long a, long b, void *context __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

void request_pools__init(struct request_pools *pools)
{
	/* The seed is fixed, so the same input gives the same answer. */
	*pools = (struct request_pools) { .seed = { 1, 2, 3 } };
	hashmap__init(&pools->by_name, name__hash, name__equal, NULL);
}

struct request_pool *request_pools__find(const struct request_pools *pools,
					 const struct log_entry *entry)
{
	char name[NAME_MAX_LEN + 1];
	struct request_pool *pool;

	if (!entry->name || entry->name_len > NAME_MAX_LEN)
		return NULL;

	memcpy(name, entry->name, entry->name_len);
	name[entry->name_len] = '\0';
	return hashmap__find(&pools->by_name, &name[0], &pool) ? pool : NULL;
}

/* Reservoir sampling. */
static int add(struct request_pool *pool, const struct request *request, unsigned short seed[3])
{
	u64 slot = pool->nr;

	pool->nr_seen++;
	if (slot < SAMPLE_SIZE) {
		struct request *sample = array__grow(pool->sample, pool->nr, sizeof(*sample));

		if (!sample)
			return -ENOMEM;
		pool->sample = sample;
		pool->nr++;
	} else {
		slot = ((u64)nrand48(seed) << 31 | nrand48(seed)) % pool->nr_seen;
	}

	if (slot < SAMPLE_SIZE) {
		pool->sample[slot] = *request;
		pool->sample[slot].event.entry.text = NULL;
		pool->sample[slot].event.entry.name = NULL;
	}
	return 0;
}

static void delete_pool(struct request_pool *pool)
{
	free(pool->name);
	free(pool->sample);
	free(pool);
}

int request_pools__add(struct request_pools *pools, const struct request *request)
{
	const struct log_entry *entry = &request->event.entry;
	struct request_pool *pool = request_pools__find(pools, entry);

	if (!pool && entry->name && entry->name_len <= NAME_MAX_LEN &&
	    hashmap__size(&pools->by_name) < MAX_NAMES) {
		pool = calloc(1, sizeof(*pool));
		if (!pool)
			return -ENOMEM;

		pool->name = strndup(entry->name, entry->name_len);
		if (!pool->name || hashmap__add(&pools->by_name, pool->name, pool)) {
			delete_pool(pool);
			return -ENOMEM;
		}
	}
	return add(&pools->all, request, pools->seed) ?: pool ? add(pool, request, pools->seed) : 0;
}

void request_pools__exit(struct request_pools *pools)
{
	struct hashmap *by_name = &pools->by_name;
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(by_name, entry, bucket)
		delete_pool(entry->pvalue);
	hashmap__clear(by_name);
	free(pools->all.sample);
}
