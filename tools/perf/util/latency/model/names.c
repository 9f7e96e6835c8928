// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <linux/compiler.h>
#include <clocks/array.h>

#include "util/latency/input/log/log.h"
#include "names.h"

static size_t hash_name(long key, void *context __maybe_unused)
{
	const struct name *name = (const struct name *)key;
	size_t hash = 0;

	for (size_t i = 0; i < name->len; i++)
		hash = hash * 131 + name->text[i];
	return hash;
}

static bool same_name(long left, long right, void *context __maybe_unused)
{
	const struct name *a = (const struct name *)left, *b = (const struct name *)right;

	return a->len == b->len && !memcmp(a->text, b->text, a->len);
}

void names__init(struct names *names)
{
	*names = (struct names) { };
	hashmap__init(&names->numbers, hash_name, same_name, NULL);
}

void names__exit(struct names *names)
{
	for (size_t i = 0; i < names->nr; i++)
		free(names->name[i]);
	free(names->name);
	hashmap__clear(&names->numbers);
}

int names__add(struct names *names, const char *text, size_t len, u32 *number)
{
	struct name wanted = { text, len }, *name, **list;
	long found;

	if (hashmap__find(&names->numbers, &wanted, &found)) {
		*number = found;
		return 0;
	}

	list = array__grow(names->name, names->nr, sizeof(*list));
	if (!list)
		return -ENOMEM;
	names->name = list;

	name = calloc(1, sizeof(*name) + len + 1);
	if (!name)
		return -ENOMEM;
	*name = (struct name) { memcpy(name + 1, text, len), len };
	if (hashmap__add(&names->numbers, name, names->nr)) {
		free(name);
		return -ENOMEM;
	}

	*number = names->nr;
	list[names->nr++] = name;
	return 0;
}

void names__print(const struct names *names, u32 number, FILE *out)
{
	log_print_json(out, names->name[number]->text, names->name[number]->len);
}
