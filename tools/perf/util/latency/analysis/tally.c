// SPDX-License-Identifier: GPL-2.0
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/latency/model/ids.h"
#include "tally.h"

/* Up to this many shares are searched one by one. */
#define FEW_SHARES	16

static void drop_index(struct tally *tally)
{
	if (tally->index)
		hashmap__clear(tally->index);
	zfree(&tally->index);
}

void tally__exit(struct tally *tally)
{
	for_each_share(share, tally) {
		if (share->parts)
			tally__exit(share->parts);
		free(share->parts);
	}
	free(tally->shares);
	drop_index(tally);
	*tally = (struct tally) { };
}

struct share *tally__find(const struct tally *tally, const void *key)
{
	long number;

	if (tally->index)
		return hashmap__find(tally->index, key, &number) ? &tally->shares[number] : NULL;

	for (size_t i = 0; i < tally->nr; i++) {
		if (tally->shares[i].key == key)
			return &tally->shares[i];
	}
	return NULL;
}

/* Without the memory for an index, a tally is only slower. */
static void update_index(struct tally *tally)
{
	if (tally->nr > FEW_SHARES && !tally->index) {
		tally->index = malloc(sizeof(*tally->index));
		if (tally->index)
			id_map__init(tally->index);
	}
	for (size_t i = tally->index ? hashmap__size(tally->index) : 0;
	     tally->index && i < tally->nr; i++) {
		if (hashmap__add(tally->index, tally->shares[i].key, i))
			drop_index(tally);
	}
}

struct share *tally__add(struct tally *tally, const void *key, u64 ns, const void *example)
{
	struct share *share = tally__find(tally, key);

	if (!share) {
		share = array__push(tally->shares, tally->nr);
		if (!share)
			return NULL;
		share->key = key;
		update_index(tally);
	}

	if (!share->count || ns > share->example_ns) {
		share->example = example;
		share->example_ns = ns;
	}
	share->ns += ns;
	share->count++;
	tally->ns += ns;
	tally->count++;
	return share;
}

struct share *share__add_part(struct share *share, const void *key, u64 ns, const void *example)
{
	if (share && !share->parts)
		share->parts = calloc(1, sizeof(*share->parts));
	return share && share->parts ? tally__add(share->parts, key, ns, example) : NULL;
}

/* While they are sorted, @example_ns has the former position. */
static int largest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns > b->ns ? -1 : 1;
	return a->example_ns < b->example_ns ? -1 : 1;
}

void tally__sort(struct tally *tally)
{
	for (size_t i = 0; i < tally->nr; i++) {
		tally->shares[i].example_ns = i;
		if (tally->shares[i].parts)
			tally__sort(tally->shares[i].parts);
	}
	if (tally->nr)
		qsort(tally->shares, tally->nr, sizeof(*tally->shares), largest_first);
	drop_index(tally);
	update_index(tally);
}
