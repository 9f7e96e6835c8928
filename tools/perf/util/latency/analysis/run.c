// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "study.h"
#include "util/latency/model/units.h"
#include "run.h"

/*
 * A line may name no thread, or be stamped too coarsely to lie where its thread
 * ran. The study of slow requests deals with both for its ordinary ones.
 */
static void place_as_request(const struct span_run *run, const struct log_event *event,
			     struct span *span)
{
	struct request request = { .event = *event };
	struct study study = {
		.timelines = run->timelines, .ordinary = &request, .nr_ordinary = 1,
	};

	study__find_threads(&study);
	span->start = request.event.start;
	span->end = request.event.end;
	span->thread = request.thread;
	if (span->thread)
		span->thread->priv = NULL;
}

static void place(const struct span_run *run, const struct log_event *event, struct span *span)
{
	u64 ns[STATE_NR] = { };

	span->is_coarse = event->span_bound > span__ns(span);
	span->is_global = event->is_global;
	if (span->is_global)
		return;

	/* Fitting a span to its thread is slow, and helps only between these two. */
	if (event->tid > 0 &&
	    (span->is_coarse || !span_is_coarse(span__ns(span), event->span_bound)))
		span->thread = timelines__find(run->timelines, event->tid);
	else
		place_as_request(run, event, span);
	if (!span->thread)
		return;

	timeline__split(span->thread, span->start, span->end, ns);
	span->blocked_ns = ns[STATE_BLOCKED];
	span->runnable_ns = ns[STATE_RUNNABLE];
	span->is_split = span->thread->nr_turns && !ns[STATE_UNKNOWN] &&
			 !timelines__has_gap(run->timelines, span->start, span->end);
}

static int add_span(struct span_run *run, struct span_names *names, const struct log_event *event)
{
	int name = span_names__number(names, &event->entry);
	struct span *spans;

	if (name < 0)
		return name == -ENOENT ? 0 : name;

	spans = array__grow(run->spans, run->nr, sizeof(*spans));
	if (!spans)
		return -ENOMEM;
	run->spans = spans;

	spans[run->nr] = (struct span) {
		.start = event->start, .end = event->end, .name = name, .batch = -1,
		.resolution_ns = event->entry.duration_resolution_ns,
	};
	if (run->timelines)
		place(run, event, &spans[run->nr]);
	run->nr++;
	return 0;
}

static int read_log(struct span_run *run, struct span_names *names, const struct event_log *log)
{
	struct event_stream *stream = event_stream__open(log, run->pass.session, run->timelines);
	struct log_event event;
	int ret = -1;

	while (stream && (ret = event_stream__next(stream, &event)) > 0) {
		if (event.entry.has_duration && add_span(run, names, &event)) {
			pr_err("%s: out of memory. Take fewer spans with --name.\n", run->path);
			ret = -1;
			break;
		}
	}
	event_stream__close(stream);
	return ret;
}

static int by_time(const struct span *a, const struct span *b)
{
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end < b->end) - (a->end > b->end);
}

static int by_name(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->name != b->name)
		return a->name < b->name ? -1 : 1;
	return by_time(a, b);
}

static int by_thread(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->thread != b->thread)
		return (uintptr_t)a->thread < (uintptr_t)b->thread ? -1 : 1;
	return by_time(a, b);
}

static int refuse_empty(const struct span_run *run, const struct span_names *names)
{
	if (!run->logs.nr)
		pr_err("%s has no markers. Name a log or a trace with --events.\n", run->path);
	else if (names->pattern)
		pr_err("%s: no span in it matches --name '%s'. See the entries with 'perf script --events'.\n",
		       run->path, names->pattern);
	else
		pr_err("%s: no entry inside it has a duration. Log one, or show where it is with --%s.\n",
		       run->path, LOG_OPT_PATTERN);
	return -1;
}

int span_run__read(struct span_run *run, struct span_names *names)
{
	struct perf_session *session;

	if (event_pass__open(&run->pass, run->path, symbol_conf.force))
		return -1;
	session = run->pass.session;
	if (!event_stream__check_session(session) || clock_view__open(&run->view, session, NULL) ||
	    event_logs__add_markers(&run->logs, session))
		return -1;

	if (run->needs_threads && run->logs.nr) {
		run->timelines = timelines__load(session);
		if (!run->timelines)
			return -1;
	}
	for (size_t i = 0; i < run->logs.nr; i++) {
		if (read_log(run, names, &run->logs.log[i]))
			return -1;
	}
	if (!run->nr)
		return refuse_empty(run, names);

	qsort(run->spans, run->nr, sizeof(*run->spans), by_name);
	return 0;
}

void span_run__sort_by_thread(struct span_run *run)
{
	qsort(run->spans, run->nr, sizeof(*run->spans), by_thread);
}

void span_run__advance(const struct span_run *run, u32 name, struct span_group *group)
{
	const struct span *end = run->spans + run->nr;

	group->spans = group->spans ? group->spans + group->nr : run->spans;
	group->nr = 0;
	while (group->spans + group->nr < end && group->spans[group->nr].name == name)
		group->nr++;
}

void span_run__exit(struct span_run *run)
{
	free(run->spans);
	timelines__delete(run->timelines);
	clock_view__close(&run->view);
	event_logs__exit(&run->logs);
	event_pass__close(&run->pass);
}
