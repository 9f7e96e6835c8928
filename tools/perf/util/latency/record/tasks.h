/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads of a recording at one instant: their names, and the code that they have mapped.
 * It stands in for all the records up to that instant, so a file can start there.
 */
#ifndef __PERF_LATENCY_RECORD_TASKS_H
#define __PERF_LATENCY_RECORD_TASKS_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct tasks;
union perf_event;

/* NULL: out of memory. */
struct tasks *tasks__new(void);
void tasks__delete(struct tasks *tasks);

/* Is @record about a thread's life, its name or the maps of user space? */
bool tasks__wants(const union perf_event *record);
/* Apply such a record. They must come in order of time. Returns 0 or -ENOMEM. */
int tasks__apply(struct tasks *tasks, const union perf_event *record);
/*
 * Not every exit has a record. Note the threads that no longer exist at @now_ns, and forget
 * those that were noted before @oldest_ns.
 */
void tasks__prune(struct tasks *tasks, s64 now_ns, s64 oldest_ns);
/* Write them as perf synthesizes them, with @id_size bytes of zeroes at the end of a record. */
void tasks__write(const struct tasks *tasks, size_t id_size, FILE *out);

#endif /* __PERF_LATENCY_RECORD_TASKS_H */
