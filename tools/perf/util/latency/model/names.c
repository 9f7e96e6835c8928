// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <clocks/array.h>
#include <linux/compiler.h>

#include "util/hashmap.h"
#include "names.h"

/* A stored name has its text right after it. */
struct name {
	const char *text;
	u32 len, number;
};

struct names {
	struct hashmap set;
	struct name **list;
	size_t nr;
};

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

struct names *names__new(void)
{
	struct names *names = calloc(1, sizeof(*names));

	if (names)
		hashmap__init(&names->set, hash_name, same_name, NULL);
	return names;
}

void names__delete(struct names *names)
{
	if (!names)
		return;

	for (size_t i = 0; i < names->nr; i++)
		free(names->list[i]);
	free(names->list);
	hashmap__clear(&names->set);
	free(names);
}

const char *names__find(const struct names *names, const char *text)
{
	struct name wanted = { .text = text, .len = strlen(text) }, *name;

	return hashmap__find(&names->set, &wanted, &name) ? name->text : NULL;
}

const char *names__add(struct names *names, const void *text, size_t len)
{
	struct name wanted = { .text = text, .len = len }, *name;

	if (hashmap__find(&names->set, &wanted, &name))
		return name->text;

	name = calloc(1, sizeof(*name) + len + 1);
	if (!name || !array__push(names->list, names->nr)) {
		free(name);
		return NULL;
	}
	*name = (struct name) { memcpy(name + 1, text, len), len, names->nr - 1 };
	names->list[name->number] = name;
	return hashmap__add(&names->set, name, name) ? NULL : name->text;
}

size_t names__nr(const struct names *names)
{
	return names->nr;
}

const char *names__at(const struct names *names, size_t number)
{
	return names->list[number]->text;
}

u32 name__number(const char *name)
{
	return ((const struct name *)name - 1)->number;
}

size_t name__len(const char *name)
{
	return ((const struct name *)name - 1)->len;
}
