/* SPDX-License-Identifier: GPL-2.0 */
/* Time summed by a key, such as a stack, a function or a thread. */
#ifndef __PERF_LATENCY_ANALYSIS_TALLY_H
#define __PERF_LATENCY_ANALYSIS_TALLY_H

#include <linux/types.h>

#include "util/hashmap.h"

/**
 * struct share - what one key has of a tally
 * @key: the key
 * @ns: the sum of its items
 * @count: how many there were
 * @example: what was given with its longest item
 * @example_ns: the length of that
 * @parts: its time summed by another key, or NULL
 */
struct share {
	const void *key;
	u64 ns, count;
	const void *example;
	u64 example_ns;
	struct tally *parts;
};

/* A tally starts as all zeroes. */
struct tally {
	struct share *shares;
	size_t nr;
	u64 ns, count;
	/* Only a large tally has an index. */
	struct hashmap *index;
};

/* Leaves it empty. */
void tally__exit(struct tally *tally);
/* The share stays where it is until the next call. NULL: out of memory. */
struct share *tally__add(struct tally *tally, const void *key, u64 ns, const void *example);
/* The same for the parts of @share, which may be the NULL of a failure. */
struct share *share__add_part(struct share *share, const void *key, u64 ns, const void *example);

struct share *tally__find(const struct tally *tally, const void *key);
/* Sort the shares and their parts, the largest first. Equal ones stay in order. */
void tally__sort(struct tally *tally);

/* The time of share number @index, or 0 if there is none. */
static inline u64 tally__ns_at(const struct tally *tally, size_t index)
{
	return tally && index < tally->nr ? tally->shares[index].ns : 0;
}

#define for_each_share(one, tally)				\
	for (const struct share *one = (tally)->shares;		\
	     (one) < (tally)->shares + (tally)->nr; (one)++)

#endif /* __PERF_LATENCY_ANALYSIS_TALLY_H */
