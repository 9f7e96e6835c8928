/* SPDX-License-Identifier: GPL-2.0 */
/* --events and the options that go with it. */
#ifndef __PERF_CLOCKS_EVENTS_OPTIONS_H
#define __PERF_CLOCKS_EVENTS_OPTIONS_H

#include "../log/log.h"

struct option;

struct event_log {
	const char *path;
	struct log_options options;
};

/* An override belongs to the --events before it; ahead of the first, to all. */
struct event_logs {
	struct event_log *log;
	size_t nr;
	struct log_options defaults;
	bool has_overrides;
};

int event_logs__parse_path(const struct option *opt, const char *arg, int unset);
int event_logs__parse_override(const struct option *opt, const char *arg, int unset);

#define OPT_EVENT_LOGS(logs, help)							\
	OPT_CALLBACK(0, "events", logs, "log", help, event_logs__parse_path),		\
	OPT_CALLBACK(0, LOG_OPT_CLOCK, logs, "clock",					\
		     "the clock of the log's stamps", event_logs__parse_override),	\
	OPT_CALLBACK(0, LOG_OPT_ZONE, logs, "zone",					\
		     "the time zone of the log's stamps", event_logs__parse_override),	\
	OPT_CALLBACK(0, LOG_OPT_PATTERN, logs, "pattern",				\
		     "the layout of a line of the log", event_logs__parse_override),	\
	OPT_CALLBACK(0, LOG_OPT_UNIT, logs, "s|ms|us|ns",				\
		     "the unit of durations that name none", event_logs__parse_override), \
	OPT_CALLBACK(0, LOG_OPT_STAMPED, logs, "start|end",				\
		     "which end of a duration is stamped", event_logs__parse_override)

/* False, with a message, if there are overrides but no log. */
bool event_logs__check(const struct event_logs *logs);
void event_logs__exit(struct event_logs *logs);

#endif /* __PERF_CLOCKS_EVENTS_OPTIONS_H */
