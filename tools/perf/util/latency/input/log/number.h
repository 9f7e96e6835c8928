/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_NUMBER_H
#define __PERF_LATENCY_INPUT_LOG_NUMBER_H

#include <stdbool.h>
#include <linux/time64.h>
#include <linux/types.h>

#define LOG_SECOND_NS	((s64)NSEC_PER_SEC)
#define LOG_MINUTE_NS	(60 * LOG_SECOND_NS)
#define LOG_HOUR_NS	(60 * LOG_MINUTE_NS)
#define LOG_DAY_NS	(24 * LOG_HOUR_NS)
/* No time or duration exceeds this, some 146 years, so any two can be added. */
#define LOG_NS_MAX	((1LL << 62) - 1)

/* The decimal number @digits * 10^@exponent, with as many digits as were written. */
struct log_number {
	u64 digits;
	int exponent;
};

/* Match "12", "12.5", "12,5" or "1.25e1". Digits past the 19th are dropped. */
bool log_number__scan(const char **p, struct log_number *num);
/* Match all of a table's cell, where digits may be grouped: "1,234.5", "1.234,5". */
bool log_number__cell(const char *cell, struct log_number *num);
/* @num in units of @unit_ns, and the worth of its last digit. False if too large. */
bool log_number__to_ns(struct log_number num, s64 unit_ns, s64 *ns, s64 *resolution_ns);
/* The unit that makes @num a Unix time from 2001 to 2115, or 0. */
s64 log_number__epoch_unit(struct log_number num);
/* Match a unit of time, such as "ms" or "seconds", and return its worth in ns, or 0. */
s64 log_unit__scan(const char **p);

#endif /* __PERF_LATENCY_INPUT_LOG_NUMBER_H */
