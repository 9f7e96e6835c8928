/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_STAMP_H
#define __PERF_LATENCY_INPUT_LOG_STAMP_H

#include <clocks/date.h>
#include "log.h"
#include "number.h"

enum log_shape {
	/* A time of day, with or without a date. */
	LOG_SHAPE_DATE,
	/* 1714023155.584 */
	LOG_SHAPE_EPOCH,
	/* 1234.567 */
	LOG_SHAPE_COUNT,
};

/**
 * struct log_stamp - a time stamp as it is written
 * @shape: whether it is a @date or a @number
 * @start: where it starts in its line; NULL if there is no stamp
 * @end: where it ends
 * @date: its parts
 * @number: its value
 * @unit_ns: the unit of that: given, guessed from its size, or 0
 * @unit_given: the format or the user said so
 * @rounds: the number may have been rounded up
 * @is_late: a collector took it when the line arrived
 * @clock: the clock, where the format names it
 */
struct log_stamp {
	enum log_shape shape;
	const char *start, *end;
	struct clock_date date;
	struct log_number number;
	s64 unit_ns;
	bool unit_given, rounds, is_late;
	enum log_clock clock;
};

static inline bool log_stamp__is_number(const struct log_stamp *stamp)
{
	return stamp->shape != LOG_SHAPE_DATE;
}

/* A @unit_ns of 0 changes nothing. */
static inline void log_stamp__set_unit(struct log_stamp *stamp, s64 unit_ns)
{
	stamp->unit_given |= !!unit_ns;
	stamp->unit_ns = unit_ns ?: stamp->unit_ns;
}

/* The end of the path or the query at @p. A path may be followed by a comma and another field. */
const char *log_url__skip(const char *p);

/* Match a date, a time of day or a Unix time at @p. */
bool log_stamp__scan(const char *p, struct log_stamp *stamp);
/* Find the first such stamp that starts a word of @line outside a URL, from @from on. */
bool log_stamp__find(const char *line, const char *from, struct log_stamp *stamp);
/* Match any number at @p. */
bool log_stamp__scan_number(const char *p, struct log_stamp *stamp);
/* Read a value that is known to be a time: it may be any number, or lack seconds. */
bool log_stamp__cell(const char *cell, struct log_stamp *stamp);
/*
 * Give a time of day the date that stands elsewhere in its @line, if there is one.
 * False if something there looks like a date but cannot be read.
 */
bool log_stamp__find_date(const char *line, struct log_stamp *stamp);

#endif /* __PERF_LATENCY_INPUT_LOG_STAMP_H */
