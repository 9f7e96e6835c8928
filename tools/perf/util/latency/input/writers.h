/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Give the entries of a log the threads and the times of their writes, from the notes of
 * perf record --log. The log is read twice: first to learn whether its logger writes each line
 * at once and on the thread that did the work. If it does not, no entry is changed.
 */
#ifndef __PERF_LATENCY_INPUT_WRITERS_H
#define __PERF_LATENCY_INPUT_WRITERS_H

#include <stdbool.h>

struct log_entry;
struct log_writers;
struct model;
struct perf_session;
struct span;

/* NULL: out of memory. */
struct log_writers *log_writers__new(struct perf_session *session, const struct model *model);
void log_writers__delete(struct log_writers *writers);

/* The first pass. @span is what was made of @entry. Returns 0 or -ENOMEM. */
int log_writers__learn(struct log_writers *writers, const struct log_entry *entry,
		       const struct span *span);
/*
 * End the first pass. Returns true if entries will get the times of their writes, and so are
 * to be read in the order of the file.
 */
bool log_writers__decide(struct log_writers *writers);
/* The second pass. */
void log_writers__apply(struct log_writers *writers, const struct log_entry *entry,
			struct span *span);
/* Say how many entries of the log @name have got a writer, or why none has. */
void log_writers__report(const struct log_writers *writers, const char *name);

#endif /* __PERF_LATENCY_INPUT_WRITERS_H */
