/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_SOURCE_H
#define __PERF_LATENCY_INPUT_LOG_SOURCE_H

#include "error.h"
#include "log.h"

/* The format is detected from this many lines. */
#define LOG_SAMPLE_LINES	1000

/*
 * A line that is not blank: NUL-terminated, without its end, trailing blanks,
 * colour codes or NULs. @unfinished: the input ended before the line did.
 */
struct log_line {
	char *text;
	size_t len;
	u64 number, offset;
	bool unfinished;
};

/* Make @line so, in place. Its text must have room for the NUL. */
void log_line__clean(struct log_line *line);

struct log_source;

/* Return NULL on failure. Failures, now and later, are recorded in @err. */
struct log_source *log_source__open(const char *path, struct log_error *err);
void log_source__close(struct log_source *src);
/* How many NUL bytes have been passed over. */
u64 log_source__nr_nuls(const struct log_source *src);
/*
 * The start of the input, as a string of @least bytes or more if it has so many.
 * @least is at most LOG_LINE_MAX. Nothing is consumed. NULL on failure.
 */
const char *log_source__peek(struct log_source *src, size_t least);

/* A source is read either as lines, after this call, which returns 0 or a negative errno... */
int log_source__read_sample(struct log_source *src);
/* The first lines, which log_source__next() will still return. */
const struct log_line *log_source__sample(const struct log_source *src, size_t *nr);
/* Return 1, 0 at the end, or a negative errno. The text lasts until the next call. */
int log_source__next(struct log_source *src, struct log_line *line);

/* ...or in chunks, which last as long. Return the length, 0 at the end, or a negative errno. */
int log_source__chunk(struct log_source *src, const char **data);

#endif /* __PERF_LATENCY_INPUT_LOG_SOURCE_H */
