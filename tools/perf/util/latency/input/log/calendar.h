/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_CALENDAR_H
#define __PERF_LATENCY_INPUT_LOG_CALENDAR_H

#include "number.h"

#define LOG_YEAR_MIN	1970
#define LOG_YEAR_MAX	2115
#define LOG_TIME_CHARS	64

/* Midnight of a date, in ns since 1970. False if it does not exist or is out of range. */
bool log_calendar__midnight(int year, int month, int day, s64 *ns);
int log_calendar__year(s64 ns);
/* Write "2024-04-25 05:32:35.584" to @buf, of LOG_TIME_CHARS bytes, and return it. */
const char *log_calendar__format(char *buf, s64 ns);

#endif /* __PERF_LATENCY_INPUT_LOG_CALENDAR_H */
