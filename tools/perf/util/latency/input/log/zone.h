/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_ZONE_H
#define __PERF_LATENCY_INPUT_LOG_ZONE_H

#include "error.h"
#include "log.h"

#define LOG_ZONE_CHARS	64
/* A prime, so that instants whole days apart take different slots. */
#define LOG_ZONE_CACHE	31

/* An abbreviation and its one or more meanings, in minutes east of UTC. */
struct log_zone_name {
	const char *name;
	int nr;
	int offset_min[3];
};

/* The zone of stamps that carry none: the user's @name, or else the recording's. */
struct log_zone {
	const struct log_context *context;
	char name[LOG_ZONE_CHARS];
	bool fixed;
	s32 offset_s;
	struct {
		bool valid;
		s64 quarter_hour;
		s32 offset_s;
	} cache[LOG_ZONE_CACHE];
};

/* @name may be NULL. Return 0 or a negative errno. */
int log_zone__init(struct log_zone *zone, const char *name, const struct log_context *context,
		   struct log_error *err);
/* Seconds east of UTC at an instant. False if that is unknown. */
bool log_zone__offset(struct log_zone *zone, s64 realtime_ns, s32 *offset_s);

/* Match "+02", "+0200" or "-02:30". */
bool log_zone__scan_offset(const char **p, s32 *offset_s);
/* Match a known abbreviation, or return NULL. */
const struct log_zone_name *log_zone__scan_name(const char **p);
/* Write "+02:00" to @buf, of LOG_ZONE_CHARS bytes, and return it. */
const char *log_zone__format(char *buf, s32 offset_s);

#endif /* __PERF_LATENCY_INPUT_LOG_ZONE_H */
