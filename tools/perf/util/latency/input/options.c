// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <clocks/array.h>
#include <subcmd/parse-options.h>

#include "util/data.h"
#include "util/debug.h"
#include "util/session.h"
#include "marker-store.h"
#include "options.h"

static int append(struct event_logs *logs, const char *path, struct marker_store *markers)
{
	struct event_log *more = array__grow(logs->log, logs->nr, sizeof(*more));

	if (!more)
		return -1;
	logs->log = more;
	logs->log[logs->nr++] = (struct event_log) {
		.path = path, .options = logs->defaults, .markers = markers,
	};
	for (size_t i = 0; i < logs->nr && !markers; i++)
		logs->log[i].options.is_one_of_several = logs->nr > 1;
	return 0;
}

bool event_log__names_markers(const char *path)
{
	struct stat status;

	return !strcmp(path, EVENT_LOG_MARKERS) && (stat(path, &status) || S_ISDIR(status.st_mode));
}

int event_logs__parse_path(const struct option *opt, const char *arg, int unset)
{
	struct event_logs *logs = opt->value;

	if (unset) {
		event_logs__exit(logs);
		return 0;
	}

	for (size_t i = 0; i < logs->nr; i++) {
		if (!strcmp(arg, "-") && !strcmp(logs->log[i].path, "-")) {
			pr_err("--events -: standard input can be read only once.\n");
			return -1;
		}
		if (event_log__names_markers(arg) && !strcmp(logs->log[i].path, arg))
			return 0;
	}
	return append(logs, arg, NULL);
}

static int load_markers(struct perf_session *session, struct marker_store **markers)
{
	if (perf_data__is_pipe(session->data) || !marker_store__load(session, markers))
		return 0;

	pr_err("%s: out of memory for its markers.\n", session->data->path);
	return -1;
}

int event_logs__find_markers(struct event_logs *logs, struct perf_session *session)
{
	for (size_t i = 0; i < logs->nr; i++) {
		struct event_log *log = &logs->log[i];

		if (log->markers || !event_log__names_markers(log->path))
			continue;
		if (load_markers(session, &log->markers))
			return -1;
		if (!log->markers) {
			pr_err("%s has no markers. 'perf record --clocks' collects those of <perf/perf_marker.h> and of 'perf clocks mark'.\n",
			       session->data->path);
			return -1;
		}
	}
	return 0;
}

int event_logs__add_markers(struct event_logs *logs, struct perf_session *session)
{
	struct marker_store *markers = NULL;

	if (event_logs__find_markers(logs, session))
		return -1;
	for (size_t i = 0; i < logs->nr; i++) {
		if (logs->log[i].markers)
			return 0;
	}

	if (load_markers(session, &markers))
		return -1;
	if (!markers || !append(logs, EVENT_LOG_MARKERS, markers))
		return 0;

	pr_err("Out of memory.\n");
	marker_store__delete(markers);
	return -1;
}

static int parse_clock(const char *arg, enum log_clock *clock)
{
	if (!log_clock__parse(arg ?: "auto", clock))
		return 0;

	pr_err("--%s %s: give realtime, mono, mono_raw, boottime, tai or perf.\n", LOG_OPT_CLOCK,
	       arg);
	return -1;
}

static int parse_stamped(const char *arg, enum log_stamped *stamped)
{
	if (!arg) {
		*stamped = LOG_STAMPED_AUTO;
	} else if (!strcmp(arg, "start")) {
		*stamped = LOG_STAMPED_START;
	} else if (!strcmp(arg, "end")) {
		*stamped = LOG_STAMPED_END;
	} else {
		pr_err("--%s %s: give start or end.\n", LOG_OPT_STAMPED, arg);
		return -1;
	}
	return 0;
}

int event_logs__parse_override(const struct option *opt, const char *arg, int unset)
{
	struct event_logs *logs = opt->value;
	struct log_options *options = logs->nr ? &logs->log[logs->nr - 1].options : &logs->defaults;

	logs->has_overrides = true;
	if (unset)
		arg = NULL;

	if (!strcmp(opt->long_name, LOG_OPT_CLOCK))
		return parse_clock(arg, &options->clock);
	if (!strcmp(opt->long_name, LOG_OPT_STAMPED))
		return parse_stamped(arg, &options->stamped);

	if (!strcmp(opt->long_name, LOG_OPT_ZONE))
		options->zone = arg;
	else if (!strcmp(opt->long_name, LOG_OPT_PATTERN))
		options->pattern = arg;
	else if (!strcmp(opt->long_name, LOG_OPT_FORMAT))
		options->format = arg;
	else if (!strcmp(opt->long_name, LOG_OPT_DURATION))
		options->duration = arg;
	else if (!strcmp(opt->long_name, LOG_OPT_DECIMAL))
		options->decimal = arg;
	else
		options->duration_unit = arg;
	return 0;
}

/* A trace runs through all the logs, wherever the option stands. */
int event_logs__parse_trace(const struct option *opt, const char *arg, int unset)
{
	struct event_logs *logs = opt->value;

	logs->has_overrides = true;
	logs->defaults.trace = unset ? NULL : arg;
	for (size_t i = 0; i < logs->nr; i++)
		logs->log[i].options.trace = logs->defaults.trace;
	return 0;
}

bool event_logs__check(const struct event_logs *logs)
{
	if (logs->nr || !logs->has_overrides)
		return true;

	pr_err("--trace and the --events-* options describe a log. Name it with --events.\n");
	return false;
}

void event_logs__exit(struct event_logs *logs)
{
	for (size_t i = 0; i < logs->nr; i++)
		marker_store__delete(logs->log[i].markers);
	free(logs->log);
	*logs = (struct event_logs) { };
}
