// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/sample.h"
#include "util/latency/analysis/owner.h"
#include "util/latency/input/load.h"
#include "util/latency/input/logs.h"
#include "util/latency/input/stream.h"
#include "util/latency/output/text.h"
#include "report.h"

#define ANY_THREAD	0

/* @id is a tid, minus a pid, or ANY_THREAD. */
struct thread_window {
	s64 start, end;
	s32 id;
};

struct chooser {
	struct report_during *during;
	struct model *model;
	u64 nr_matches, nr_spans, nr_unowned, total_ns, worst_bound;
	bool has_lines;
};

static int compare(const void *left, const void *right)
{
	const struct thread_window *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id) ?: earliest_first(a, b);
}

/* Sort, and join those of one id that overlap. */
static void compact(struct report_during *during)
{
	struct thread_window *last = during->windows;

	if (!during->nr)
		return;

	qsort(during->windows, during->nr, sizeof(*last), compare);
	for (size_t i = 1; i < during->nr; i++) {
		const struct thread_window *window = &during->windows[i];

		if (window->id == last->id && window->start <= last->end)
			last->end = max(last->end, window->end);
		else
			*++last = *window;
	}
	during->nr = last + 1 - during->windows;
}

static int add_window(struct report_during *during, struct thread_window window)
{
	if (during->nr == during->allocated) {
		struct thread_window *windows;

		compact(during);
		during->allocated = 2 * during->nr + 1024;
		windows = realloc(during->windows, during->allocated * sizeof(window));
		if (!windows)
			return -ENOMEM;
		during->windows = windows;
	}
	during->windows[during->nr++] = window;
	return 0;
}

static int take_span(void *context, const struct span *span)
{
	struct thread_window window = { span->start, span->end, ANY_THREAD };
	struct chooser *chooser = context;
	struct owner owner;

	if (!span_pattern__matches(&chooser->during->pattern, span))
		return 0;
	chooser->nr_matches++;
	if (!span->has_duration)
		return 0;

	if (chooser->during->takes_any_thread && span->ids.tid <= 0) {
		window.id = span->ids.pid > 0 ? -span->ids.pid : ANY_THREAD;
	} else if (!span->is_global) {
		if (owner__find(&owner, chooser->model, span))
			return -ENOMEM;
		chooser->nr_unowned += !owner.thread;
		if (!owner.thread)
			return 0;
		window = (struct thread_window) { owner.start, owner.end, owner.thread->tid };
	}

	chooser->nr_spans++;
	chooser->has_lines |= span->role == MARKER_NONE;
	chooser->total_ns = clock_bound__add(chooser->total_ns, span__ns(span));
	chooser->worst_bound = max(chooser->worst_bound, span->bound);
	return add_window(chooser->during, window);
}

static int summarise(const struct chooser *chooser, struct perf_session *session)
{
	const struct report_during *during = chooser->during;
	char total[TEXT_MAX], bound[TEXT_MAX];

	if (chooser->nr_unowned)
		pr_warning("Spans whose thread is unknown or not recorded, left out: %llu. Log the tid, or take the samples of all threads with --any-thread.\n",
			   (unsigned long long)chooser->nr_unowned);
	if (!chooser->nr_spans)
		return chooser->nr_unowned ? -1 :
		       event_logs__refuse_empty(&during->logs, session, "--during",
						chooser->nr_matches ? NULL : during->pattern.text);

	pr_info("Spans: %" PRIu64 ", %s in all; their ends may be off by %s.\n", chooser->nr_spans,
		text__ms(total, chooser->total_ns), text__ms(bound, chooser->worst_bound));
	if (chooser->worst_bound > chooser->total_ns / chooser->nr_spans / 10)
		pr_warning("That is much for spans of this length.%s\n",
			   chooser->has_lines ? " Log times with more digits." : "");
	return 0;
}

int report_during__open(struct report_during *during, struct perf_session *session)
{
	struct chooser chooser = { .during = during };
	struct event_logs *logs = &during->logs;
	int err = -1;

	during->nr = 0;
	if (!event_logs__check(logs))
		return -1;
	if (!logs->nr && !during->pattern.text)
		return 0;
	if (!event_stream__check_session(session) ||
	    (logs->nr ? event_logs__find_markers : event_logs__add_markers)(logs, session))
		return -1;
	if (!logs->nr)
		return event_logs__refuse_empty(logs, session, NULL, NULL);

	chooser.model = model__load(session, 0);
	if (chooser.model)
		err = event_logs__read(logs, session, chooser.model, take_span, &chooser);
	model__delete(chooser.model);
	compact(during);
	return err ?: summarise(&chooser, session);
}

void report_during__close(struct report_during *during)
{
	zfree(&during->windows);
	regfree(&during->pattern.regex);
	event_logs__exit(&during->logs);
}

static bool has(const struct report_during *during, s32 id, s64 time)
{
	struct thread_window key = { .start = time, .id = id };
	size_t low = 0, high = during->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(&during->windows[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && during->windows[low - 1].id == id && during->windows[low - 1].end > time;
}

bool report_during__skips(const struct report_during *during, const struct perf_sample *sample)
{
	s32 pid = sample->pid, tid = sample->tid;

	return during->nr && !(tid > 0 && has(during, tid, sample->time)) &&
	       !(pid > 0 && has(during, -pid, sample->time)) &&
	       !has(during, ANY_THREAD, sample->time);
}
