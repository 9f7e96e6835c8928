/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks at the lines of a log as they are written, one at a time and with no recording. It
 * learns the format from the first lines, and anew each time that it has seen more, up to as
 * many as a reader takes.
 */
#ifndef __PERF_LATENCY_INPUT_LOG_SIEVE_H
#define __PERF_LATENCY_INPUT_LOG_SIEVE_H

#include "log.h"

struct log_sieve;

/* What @clock shows now. It must be a POSIX clock. */
s64 log_clock__now(enum log_clock clock);

/* The arguments must outlive it. Returns NULL if out of memory. Ask for its error next. */
struct log_sieve *log_sieve__new(const char *name, const struct log_options *options);
void log_sieve__delete(struct log_sieve *sieve);

/* Show it whole lines before they are sifted. The first one that it sees may be a header. */
void log_sieve__learn(struct log_sieve *sieve, const char *text, size_t len);
/* Forget those lines, because the log has started anew. */
void log_sieve__restart(struct log_sieve *sieve);

/*
 * Sift the line of @len bytes at @text, which has no newline. Returns the line as a reader
 * cleans it, which lasts until the next call. *@duration_ns is -1 if it gives none.
 */
const char *log_sieve__sift(struct log_sieve *sieve, const char *text, size_t len,
			    s64 *duration_ns);
/* That line as an entry with a time. NULL if it is none, or if its stamp cannot be read. */
const struct log_entry *log_sieve__entry(struct log_sieve *sieve);

/* The header that a part of this log needs before it, with its newline; or NULL. */
const char *log_sieve__header(const struct log_sieve *sieve);
/* Why lines cannot be read, in one line that is safe to print; or NULL. It is returned once. */
const char *log_sieve__take_error(struct log_sieve *sieve);

#endif /* __PERF_LATENCY_INPUT_LOG_SIEVE_H */
