/* SPDX-License-Identifier: GPL-2.0 */
/* --events and the options that go with it. */
#ifndef __PERF_LATENCY_INPUT_OPTIONS_H
#define __PERF_LATENCY_INPUT_OPTIONS_H

#include "util/latency/input/log/log.h"

struct marker_store;
struct option;
struct perf_session;

/* What --events calls the markers of the recording, unless a file has that name. */
#define EVENT_LOG_MARKERS	"markers"

struct event_log {
	const char *path;
	struct log_options options;
	/* Set if this stands for the markers of the recording, and not for a file. */
	struct marker_store *markers;
	/* Give the marker that begins a span as an event too, at its own time. */
	bool wants_begins;
	/* It covers other recordings too, so do not warn of entries outside this one. */
	bool is_shared;
	/* It was read before, and its format has been announced. */
	bool is_reread;
};

/* An override belongs to the --events before it; ahead of the first, to all. */
struct event_logs {
	struct event_log *log;
	size_t nr;
	struct log_options defaults;
	bool has_overrides;
};

/* Does this argument of --events mean the markers? */
bool event_log__names_markers(const char *path);

int event_logs__parse_path(const struct option *opt, const char *arg, int unset);
int event_logs__parse_override(const struct option *opt, const char *arg, int unset);
int event_logs__parse_trace(const struct option *opt, const char *arg, int unset);

#define OPT_EVENTS_OVERRIDE(logs, name, value, help)					\
	OPT_CALLBACK(0, name, logs, value, help, event_logs__parse_override)

/* --events, and every option that goes with it. */
#define OPT_EVENTS(logs, help)									\
	OPT_CALLBACK(0, "events", logs, "log", help, event_logs__parse_path),			\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_FORMAT, "format",					\
			    "a name from 'perf clocks formats', or the server's log format"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_PATTERN, "pattern", "the layout of a line"),		\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_CLOCK, "clock", "the clock of the log's stamps"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_ZONE, "zone", "the time zone of the log's stamps"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_DURATION, "name|column", "where the duration is"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_UNIT, "s|ms|us|ns", "the unit of bare durations"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_DECIMAL, ".|,", "the decimal mark of durations"),	\
	OPT_EVENTS_OVERRIDE(logs, LOG_OPT_STAMPED, "start|end", "which end is stamped"),	\
	OPT_CALLBACK(0, LOG_OPT_TRACE, logs, "id", "take only this trace from the logs",	\
		     event_logs__parse_trace)

/*
 * Each returns 0, or -1 after a message. The first reads the markers of @session if
 * the user has named them. The second appends them if not, and if there are any.
 */
int event_logs__find_markers(struct event_logs *logs, struct perf_session *session);
int event_logs__add_markers(struct event_logs *logs, struct perf_session *session);

/* False, with a message, if there are overrides but no log. */
bool event_logs__check(const struct event_logs *logs);
void event_logs__exit(struct event_logs *logs);

#endif /* __PERF_LATENCY_INPUT_OPTIONS_H */
