/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_KNOWN_H
#define __PERF_LATENCY_INPUT_LOG_KNOWN_H

#include "log.h"

enum log_syntax {
	LOG_SYNTAX_TEXT,
	LOG_SYNTAX_JSON,
	LOG_SYNTAX_CSV,
};

/**
 * struct log_known - a format that some program writes
 * @name: for --events-format. The entries of one program share it.
 * @about: what messages call it
 * @syntax: JSON and CSV are read by the names of their fields, as in key.c
 * @pattern: a PCRE2 pattern for a line or, in CSV, for the header. layout.h lists
 *	the groups that it may have. A pattern for text that has no group for the
 *	time is matched from the end of the line's stamp, wherever that is.
 * @field: what the program calls the duration. In JSON and CSV, NULL means
 *	any field that key.c knows as a duration.
 * @unit_ns: the unit of a duration that names none
 * @stamped: which end of the duration the stamp marks
 * @clock: the clock, if that is not realtime
 * @time_unit_ns: the unit of a stamp that is a number, unless its size tells
 * @never_groups: a comma in its duration is the decimal mark of the locale
 * @wraps: it is a collector's format, with another program's line inside
 * @needs_inner_stamps: it is taken for a wrapper only if those lines have stamps
 * @by_name: it is never detected, since another entry looks the same
 * @is_exclusive: lines that do not match continue an entry, whatever they hold
 * @refusal: why such a log cannot be placed in a recording
 * @sample: an example, which the tests read. Where the format can say so, it is
 *	thread 4243 of process 4242 taking 250 ms until 2024-04-25 05:32:35.750 UTC.
 */
struct log_known {
	const char *name, *about;
	enum log_syntax syntax;
	const char *pattern, *field;
	s64 unit_ns;
	enum log_stamped stamped;
	enum log_clock clock;
	s64 time_unit_ns;
	bool never_groups, wraps, needs_inner_stamps, by_name, is_exclusive;
	const char *refusal, *sample;
};

/* The first entry that matches a line reads it. The last one has no name. */
extern const struct log_known log_known_formats[];

#define log_known__for_each(known) \
	for (const struct log_known *known = log_known_formats; (known)->name; (known)++)

#endif /* __PERF_LATENCY_INPUT_LOG_KNOWN_H */
