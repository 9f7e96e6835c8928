/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_STAMP_H
#define __PERF_LATENCY_INPUT_LOG_STAMP_H

#include "number.h"
#include "zone.h"

enum log_shape {
	/* 2024-04-25T05:32:35, 2024/04/25 05:32:35, 20240425T053235 */
	LOG_SHAPE_ISO,
	/* 25/Apr/2024:05:32:35, 25 Apr 2024 05:32:35 */
	LOG_SHAPE_DAY_FIRST,
	/* Apr 25 05:32:35, with or without a year */
	LOG_SHAPE_MONTH_FIRST,
	/* 25.04.2024 05:32:35, 4/25/24 5:32:35 AM */
	LOG_SHAPE_EITHER_FIRST,
	/* I0425 05:32:35 */
	LOG_SHAPE_GLOG,
	/* 05:32:35 */
	LOG_SHAPE_TIME,
	/* [ 1234.567890] */
	LOG_SHAPE_DMESG,
	/* 1714023155.584 */
	LOG_SHAPE_EPOCH,
	/* 1234.567 */
	LOG_SHAPE_COUNT,
	LOG_SHAPE_NR,
};

/*
 * A time stamp as it is written, from @start to @end. A missing @year or @month
 * is 0. LOG_SHAPE_EITHER_FIRST has its first number in @day. The shapes that
 * are a @number have a @unit_ns that is given, guessed from its size, or 0.
 */
struct log_stamp {
	enum log_shape shape;
	const char *start, *end;
	int year, month, day;
	s64 of_day_ns;
	s64 resolution_ns;
	bool has_offset;
	s32 offset_s;
	const struct log_zone_name *zone_name;
	struct log_number number;
	s64 unit_ns;
	bool unit_given;
};

static inline bool log_stamp__is_number(const struct log_stamp *stamp)
{
	return stamp->shape >= LOG_SHAPE_DMESG;
}

/* Match a stamp at @p, of any shape but LOG_SHAPE_COUNT. */
bool log_stamp__scan(const char *p, struct log_stamp *stamp);
/* Find the first such stamp that starts a word of @line, at or after @from. */
bool log_stamp__find(const char *line, const char *from, struct log_stamp *stamp);
/* Match any number at @p. */
bool log_stamp__scan_number(const char *p, struct log_stamp *stamp);
/* Read a value that is known to be a time: it may be any number, or lack seconds. */
bool log_stamp__cell(const char *cell, struct log_stamp *stamp);

/* Parts of a stamp, for the user's patterns. */
bool log_stamp__scan_month(const char **p, int *month);
bool log_stamp__scan_fraction(const char **p, struct log_stamp *stamp);
bool log_stamp__scan_zone(const char **p, struct log_stamp *stamp);

#endif /* __PERF_LATENCY_INPUT_LOG_STAMP_H */
