/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers and texts in a form that a page reads quickly, with the Reader of page/packed.js.
 * If memory runs out, that is remembered, and packed__print() fails.
 */
#ifndef __PERF_LATENCY_OUTPUT_PACKED_H
#define __PERF_LATENCY_OUTPUT_PACKED_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/kernel.h>

/* It starts as all zeroes. */
struct packed {
	u8 *bytes;
	size_t size, room;
	bool has_failed;
};

/* Each number is zigzag-coded, in groups of seven bits with the lowest first. */
void packed__numbers(struct packed *packed, const s64 *numbers, size_t nr);
/* Its length, and its bytes. */
void packed__text(struct packed *packed, const char *text, size_t len);

#define packed__add(packed, ...) ({					\
	const s64 numbers__[] = { __VA_ARGS__ };			\
									\
	packed__numbers(packed, numbers__, ARRAY_SIZE(numbers__));	\
})

/* Print it as a JSON string, with zlib and then base64, and leave it empty. 0 or -ENOMEM. */
int packed__print(struct packed *packed, FILE *out);

#endif /* __PERF_LATENCY_OUTPUT_PACKED_H */
