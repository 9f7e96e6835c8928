/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_LOG_SOURCE_H
#define __PERF_CLOCKS_LOG_SOURCE_H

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
	u64 number;
	bool unfinished;
};

struct log_source;

/* Return NULL on failure. Failures, now and later, are recorded in @err. */
struct log_source *log_source__open(const char *path, struct log_error *err);
/* The first lines, which log_source__next() will still return. */
const struct log_line *log_source__sample(const struct log_source *src, size_t *nr);
/* Return 1, 0 at the end, or a negative errno. The text lasts until the next call. */
int log_source__next(struct log_source *src, struct log_line *line);
void log_source__close(struct log_source *src);

#endif /* __PERF_CLOCKS_LOG_SOURCE_H */
