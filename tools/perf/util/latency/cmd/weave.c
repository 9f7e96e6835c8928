// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <clocks/text.h>

#include "util/debug.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"
#include "util/clocks/recording.h"
#include "util/clocks/view.h"
#include "util/latency/input/stream.h"
#include "util/latency/input/timeline.h"
#include "weave.h"

struct weave_strand {
	struct event_stream *stream;
	const char *label;
	bool has_next;
	struct log_event next;
};

static int advance(struct weave_strand *strand)
{
	int ret = event_stream__next(strand->stream, &strand->next);

	strand->has_next = ret > 0;
	return min(ret, 0);
}

static const char *label_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return !strcmp(path, "-") ? "stdin" : slash ? slash + 1 : path;
}

int event_weave__open(struct event_weave *weave, struct clock_view *view,
		      struct perf_time_interval *ranges, int nr_ranges)
{
	if (!weave->logs.nr)
		return event_logs__check(&weave->logs) ? 0 : -1;
	if (!event_stream__check_session(view->session) ||
	    event_logs__find_markers(&weave->logs, view->session) ||
	    timelines__load_for_ids(view->session, &weave->timelines))
		return -1;

	weave->view = view;
	weave->ranges = ranges;
	weave->nr_ranges = nr_ranges;
	weave->strands = calloc(weave->logs.nr, sizeof(*weave->strands));
	if (!weave->strands)
		return -1;

	for (size_t i = 0; i < weave->logs.nr; i++) {
		struct weave_strand *strand = &weave->strands[i];

		weave->logs.log[i].wants_begins = true;
		strand->label = label_of(weave->logs.log[i].path);
		strand->stream = event_stream__open(&weave->logs.log[i], view->session,
						    weave->timelines);
		if (!strand->stream || advance(strand))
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

static void print_line(const struct event_weave *weave, const struct weave_strand *strand)
{
	static const char * const roles[] = {
		[MARKER_NONE] = "log", [MARKER_INSTANT] = "mark",
		[MARKER_BEGIN] = "begin", [MARKER_END] = "end",
	};
	const struct log_event *event = &strand->next;
	const struct log_entry *entry = &event->entry;
	struct perf_sample sample = { .time = max_t(s64, event->time.value, 1), .cpu = -1 };
	char time[CLOCK_TEXT_MAX];

	if (clock_view__filter(weave->view, &sample) ||
	    perf_time__ranges_skip_sample(weave->ranges, weave->nr_ranges, sample.time))
		return;

	format_time(weave->view, event->time, time);
	printf("%16s %7d %12s: %s: ", strand->label, event->tid > 0 ? event->tid : event->pid,
	       time, roles[event->role]);
	log_print_text(stdout, entry->text + entry->message, entry->text_len - entry->message);
	puts(entry->text_cut ? " [cut]" : "");
}

int __event_weave__print_before(struct event_weave *weave, s64 time)
{
	while (!session_done()) {
		struct weave_strand *first = NULL;

		for (size_t i = 0; i < weave->logs.nr; i++) {
			struct weave_strand *strand = &weave->strands[i];

			if (strand->has_next &&
			    strand->next.time.value < (first ? first->next.time.value : time))
				first = strand;
		}
		if (!first)
			break;

		print_line(weave, first);
		if (advance(first))
			return -1;
	}
	return 0;
}

int event_weave__print_rest(struct event_weave *weave)
{
	return event_weave__print_before(weave, INT64_MAX);
}

void event_weave__close(struct event_weave *weave)
{
	if (weave->strands)
		fflush(stdout);
	for (size_t i = 0; weave->strands && i < weave->logs.nr; i++)
		event_stream__close(weave->strands[i].stream);

	zfree(&weave->strands);
	timelines__delete(weave->timelines);
	event_logs__exit(&weave->logs);
}
