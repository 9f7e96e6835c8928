// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include "pairs.h"

struct log_begun {
	struct log_begun *outer;
	u64 data[];
};

struct nest {
	const char *key;
	struct log_begun *innermost;
	char key_copy[];
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct nest *)a)->key, ((const struct nest *)b)->key);
}

static struct nest *find(struct log_pairs *pairs, const char *key)
{
	struct nest wanted = { .key = key };
	struct nest **node = tfind(&wanted, &pairs->nests, compare);

	return node ? *node : NULL;
}

static struct nest *add(struct log_pairs *pairs, const char *key)
{
	size_t size = strlen(key) + 1;
	struct nest *nest = calloc(1, sizeof(*nest) + size);

	if (!nest)
		return NULL;
	nest->key = memcpy(nest->key_copy, key, size);
	if (tsearch(nest, &pairs->nests, compare))
		return nest;
	free(nest);
	return NULL;
}

int log_pairs__begin(struct log_pairs *pairs, const char *key, const void *data, size_t size,
		     struct log_error *err)
{
	struct log_begun *begun;
	struct nest *nest;

	if (pairs->nr == LOG_OPEN_SPANS_MAX)
		return log_fail(err, E2BIG,
				"more than the limit of %d spans have begun and not ended; check that the program ends them",
				LOG_OPEN_SPANS_MAX);

	begun = malloc(sizeof(*begun) + size);
	nest = begun ? find(pairs, key) ?: add(pairs, key) : NULL;
	if (!nest) {
		free(begun);
		return log_fail_memory(err);
	}
	memcpy(begun->data, data, size);
	begun->outer = nest->innermost;
	nest->innermost = begun;
	pairs->nr++;
	return 0;
}

const void *log_pairs__end(struct log_pairs *pairs, const char *key)
{
	struct nest *nest = find(pairs, key);

	if (!nest)
		return NULL;
	free(pairs->ended);
	pairs->ended = nest->innermost;
	nest->innermost = pairs->ended->outer;
	pairs->nr--;
	if (!nest->innermost) {
		tdelete(nest, &pairs->nests, compare);
		free(nest);
	}
	return pairs->ended->data;
}

void log_pairs__clear(struct log_pairs *pairs)
{
	/* A node of the tree starts with its item. */
	while (pairs->nests)
		log_pairs__end(pairs, (*(struct nest **)pairs->nests)->key);
	free(pairs->ended);
	pairs->ended = NULL;
}
