// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <clocks/escape.h>
#include <clocks/text.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/clocks/recording.h"
#include "util/clocks/view.h"
#include "util/debug.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"
#include "util/latency/input/load.h"
#include "util/latency/input/stream.h"
#include "script.h"

struct script_log {
	struct event_stream *stream;
	const char *label;
	bool has_next;
	struct span next;
};

static int advance(struct script_log *log)
{
	int ret = event_stream__next(log->stream, &log->next);

	log->has_next = ret > 0;
	return min(ret, 0);
}

static const char *label_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return !strcmp(path, "-") ? "stdin" : slash ? slash + 1 : path;
}

int script_events__open(struct script_events *events, struct clock_view *view,
			struct perf_time_interval *ranges, int nr_ranges, bool is_plain)
{
	if (!events->logs.nr)
		return event_logs__check(&events->logs) ? 0 : -1;
	if (!is_plain) {
		pr_err("--events cannot be used with --reltime, --deltatime, --script or --per-event-dump.\n");
		return -1;
	}
	if (!event_stream__check_session(view->session) ||
	    event_logs__find_markers(&events->logs, view->session) ||
	    model__load_for_logs(view->session, &events->model))
		return -1;

	events->view = view;
	events->ranges = ranges;
	events->nr_ranges = nr_ranges;
	events->open = calloc(events->logs.nr, sizeof(*events->open));
	if (!events->open)
		return -1;

	for (size_t i = 0; i < events->logs.nr; i++) {
		struct script_log *log = &events->open[i];

		events->logs.log[i].wants_begins = true;
		log->label = label_of(events->logs.log[i].path);
		log->stream = event_stream__open(&events->logs.log[i], view->session,
						 events->model);
		if (!log->stream || advance(log))
			return -1;
	}
	return 0;
}

/* On the clock of the samples' column, with a bound that covers the digits left out. */
static void format_time(const struct clock_view *view, struct clock_time time, char *out)
{
	int digits = symbol_conf.nanosecs ? 9 : 6;
	struct clock_time moved;

	if (view->name) {
		if (!clock_recording__time(view->recording, time.value, -1, view->clk, &moved)) {
			scnprintf(out, CLOCK_TEXT_MAX, "?");
			return;
		}
		time.value = moved.value;
		time.bound = clock_bound__add(time.bound, moved.bound);
	}

	if (!symbol_conf.nanosecs)
		time.bound = clock_bound__add(time.bound,
					      clock_distance(time.value, 0) % NSEC_PER_USEC);
	*clock_text__bound(clock_text__seconds(out, time.value, digits), time.bound) = '\0';
}

static void print_line(const struct script_events *events, const struct script_log *log)
{
	static const char * const roles[] = {
		[MARKER_NONE] = "log", [MARKER_INSTANT] = "mark",
		[MARKER_BEGIN] = "begin", [MARKER_END] = "end",
	};
	const struct span *span = &log->next;
	struct perf_sample sample = { .time = max_t(s64, span->stamp.value, 1), .cpu = -1 };
	char time[CLOCK_TEXT_MAX];

	if (clock_view__filter(events->view, &sample) ||
	    perf_time__ranges_skip_sample(events->ranges, events->nr_ranges, sample.time))
		return;

	format_time(events->view, span->stamp, time);
	printf("%16s %7d %12s: %s: ", log->label,
	       span->ids.tid > 0 ? span->ids.tid : span->ids.pid, time, roles[span->role]);
	escape__print_text(stdout, span->text + span->message, span->text_len - span->message);
	puts(span->text_is_cut ? " [cut]" : "");
}

int script_events__print_before(struct script_events *events, u64 time)
{
	while (events->open && (s64)time > 0 && !session_done()) {
		struct script_log *first = NULL;

		for (size_t i = 0; i < events->logs.nr; i++) {
			struct script_log *log = &events->open[i];

			if (log->has_next &&
			    log->next.stamp.value < (first ? first->next.stamp.value : (s64)time))
				first = log;
		}
		if (!first)
			break;

		print_line(events, first);
		if (advance(first))
			return -1;
	}
	return 0;
}

void script_events__close(struct script_events *events)
{
	if (events->open)
		fflush(stdout);
	for (size_t i = 0; events->open && i < events->logs.nr; i++)
		event_stream__close(events->open[i].stream);

	zfree(&events->open);
	model__delete(events->model);
	event_logs__exit(&events->logs);
}
