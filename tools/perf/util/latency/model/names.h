/* SPDX-License-Identifier: GPL-2.0 */
/* Texts, each stored once and known by its number. */
#ifndef __PERF_LATENCY_MODEL_NAMES_H
#define __PERF_LATENCY_MODEL_NAMES_H

#include <stdio.h>
#include <linux/types.h>

#include "util/hashmap.h"

struct name {
	/* Any bytes, and then a '\0'. */
	const char *text;
	size_t len;
};

struct names {
	struct hashmap numbers;
	struct name **name;
	size_t nr;
};

void names__init(struct names *names);
void names__exit(struct names *names);
/* Store the number of @text in @number. They count from 0. Returns 0 or -ENOMEM. */
int names__add(struct names *names, const char *text, size_t len, u32 *number);
/* As a quoted JSON string. */
void names__print(const struct names *names, u32 number, FILE *out);

#endif /* __PERF_LATENCY_MODEL_NAMES_H */
