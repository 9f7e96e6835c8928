/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_SETTLE_H
#define __PERF_LATENCY_INPUT_LOG_SETTLE_H

#include "format.h"

enum log_date_order {
	LOG_ORDER_UNKNOWN,
	LOG_ORDER_DAY_FIRST,
	LOG_ORDER_MONTH_FIRST,
};

/*
 * What is needed to turn one log's stamps, in file order, into times. The
 * @guessed_* fields say what the stamps have left open so far; @offset_s is the
 * last offset from UTC that was assumed.
 */
struct log_settler {
	const struct log_context *context;
	struct log_error *err;
	/* The user's zone, if one was given. */
	const char *zone_name;
	struct clock_zone *user_zone;
	enum log_clock clock;
	s64 count_unit_ns;
	enum log_date_order order;
	bool guessed_year, guessed_date, guessed_zone;
	s32 offset_s;

	bool has_previous;
	s64 previous_local_ns;
	s64 previous_ns;
	/* The date that was looked up last, as YYYYMMDD, and its midnight. */
	int cached_date;
	s64 cached_midnight_ns;
};

#define LOG_ZONE_CHARS	16

/* Write "+02:00" to @buf, of LOG_ZONE_CHARS bytes, and return it. */
const char *log_zone__format(char *buf, s32 offset_s);

/* Are mono and boottime both known, and the same? */
bool log_context__never_slept(const struct log_context *context);

/* Learn from a stamp that is yet to come. */
void log_settler__preview(struct log_settler *s, const struct log_stamp *stamp);

/*
 * Set the clock, time and resolution of @rec's entry. Return 1, a negative
 * errno, or 0 if the stamp is doubtful and does not fit the one before it.
 * In a wrapped line, the collector's stamp stands in for one that does not fit.
 */
int log_settler__settle(struct log_settler *s, struct log_record *rec);

#endif /* __PERF_LATENCY_INPUT_LOG_SETTLE_H */
