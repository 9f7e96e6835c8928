// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/err.h>

#include "../../hashmap.h"
#include "lanes.h"

static size_t hash_key(long pointer, void *context __maybe_unused)
{
	const struct clock_lane_key *key = (const void *)pointer;

	return (key->id * 8191 + key->cpu) * 8191 + key->tid;
}

static bool keys_equal(long a, long b, void *context __maybe_unused)
{
	return !memcmp((const void *)a, (const void *)b, sizeof(struct clock_lane_key));
}

struct clock_lane *clock_lanes__get(struct clock_lanes *lanes, struct clock_lane_key key)
{
	struct clock_lane *lane = lanes->last;

	if (lane && keys_equal((long)&lane->key, (long)&key, NULL))
		return lane;

	if (IS_ERR_OR_NULL(lanes->map))
		lanes->map = hashmap__new(hash_key, keys_equal, NULL);
	if (IS_ERR(lanes->map))
		return NULL;

	if (!hashmap__find(lanes->map, &key, &lane)) {
		lane = calloc(1, sizeof(*lane));
		if (!lane)
			return NULL;

		lane->key = key;
		if (hashmap__add(lanes->map, &lane->key, lane)) {
			free(lane);
			return NULL;
		}
	}
	lanes->last = lane;
	return lane;
}

void clock_lanes__exit(struct clock_lanes *lanes)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (IS_ERR_OR_NULL(lanes->map))
		return;

	hashmap__for_each_entry(lanes->map, entry, bucket)
		free(entry->pvalue);
	hashmap__free(lanes->map);
}
