/* SPDX-License-Identifier: GPL-2.0 */
/* A set of texts. Each is stored once, so two are equal if their pointers are. */
#ifndef __PERF_LATENCY_MODEL_NAMES_H
#define __PERF_LATENCY_MODEL_NAMES_H

#include <stddef.h>
#include <linux/types.h>

struct names;

/* NULL: out of memory. */
struct names *names__new(void);
void names__delete(struct names *names);

/*
 * Return the stored copy of the @len bytes at @text, which may be any bytes. A '\0' follows
 * it, and it is aligned like a pointer. NULL: out of memory.
 */
const char *names__add(struct names *names, const void *text, size_t len);
/* The same for a string, but NULL if it was never added. */
const char *names__find(const struct names *names, const char *text);

/* Texts are numbered from 0, in the order in which they were added. */
size_t names__nr(const struct names *names);
const char *names__at(const struct names *names, size_t number);
u32 name__number(const char *name);
size_t name__len(const char *name);

#endif /* __PERF_LATENCY_MODEL_NAMES_H */
