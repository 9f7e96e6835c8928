/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_DIALECT_H
#define __PERF_LATENCY_INPUT_LOG_DIALECT_H

#include "format.h"

/*
 * Where one kind of text log keeps its duration and ids.
 *
 * @name: NULL for the dialect of last resort, which has no @matches
 * @matches: does @line, stamped with @stamp, look like this kind?
 * @extract: fill in @rec, whose stamp points into @line
 */
struct log_dialect {
	const char *name;
	bool (*matches)(const char *line, const struct log_stamp *stamp);
	void (*extract)(const char *line, struct log_record *rec);
};

/* The first dialect that most of the @nr stamped @lines match; there always is one. */
const struct log_dialect *log_dialect__choose(const char * const *lines,
					      const struct log_stamp *stamps, size_t nr);

#endif /* __PERF_LATENCY_INPUT_LOG_DIALECT_H */
