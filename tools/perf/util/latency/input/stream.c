// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <clocks/array.h>

#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/session.h"
#include "util/clocks/recording.h"
#include "util/latency/model/runs.h"
#include "marker-spans.h"
#include "notes.h"
#include "place.h"
#include "stream.h"
#include "writers.h"

/* Entries with more than one place wait for those after them, up to these limits. */
#define QUEUE_ENTRIES	32768
#define QUEUE_BYTES	(16 * 1024 * 1024)
/* Going back by less than this is two threads that race, not a step of the clock. */
#define DISORDER_NS	(10 * NSEC_PER_MSEC)

/* The order of the file leaves the places from @first to @last. */
struct pending {
	struct log_entry entry;
	struct event_places places;
	int first, last;
};

struct event_stream {
	/* If it is set, nothing else is. */
	struct marker_spans *markers;

	/* As the user gave it, and for messages. */
	const char *source, *path;
	bool is_shared;
	struct log_reader *reader;
	struct clock_recording *recording;
	struct event_placer placer;
	struct model *model;
	/* The pid namespace that the ids were last found in. */
	u64 pid_namespace;
	/* NULL without the notes of --log. */
	struct log_writers *writers;

	struct pending *queue;
	size_t head, nr_queued;
	/* The earliest that the last entry can have been. */
	s64 floor;
	u64 nr_outside, nr_ambiguous;
};

/* Give @entry a copy of its text and its name; free() the text for both. */
static int log_entry__keep(struct log_entry *entry)
{
	size_t name_len = entry->name ? entry->name_len : 0;
	char *text = calloc(1, entry->text_len + name_len + 2);

	if (!text)
		return -ENOMEM;

	entry->text = memcpy(text, entry->text, entry->text_len);
	if (entry->name)
		entry->name = memcpy(text + entry->text_len + 1, entry->name, name_len);
	return 0;
}

bool event_stream__check_session(struct perf_session *session)
{
	const char *path = session->data->path ?: "perf.data";

	if (perf_data__is_pipe(session->data)) {
		pr_err("%s is in pipe format, and this takes a recording that can be read twice. Record to a file.\n",
		       path);
		return false;
	}
	if (!(evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_TIME)) {
		pr_err("%s: its samples have no times to match a log with. Record with -T.\n",
		       path);
		return false;
	}
	return perf_session__clocks(session);
}

/* With a NULL @leader, a thread of any process will do. */
static int is_of_process(const struct run *run, void *leader)
{
	return !leader || run->thread->leader == leader;
}

/* The reader's question for the schedule; see struct log_context. */
static int ran(void *data, const struct log_entry *entry, s64 first_ns, s64 last_ns)
{
	s32 id = entry->tid > 0 ? entry->tid : entry->pid;
	struct event_stream *stream = data;
	struct clock_time reading = { first_ns / 2 + last_ns / 2, (last_ns - first_ns) / 2 + 1 };
	u64 ns[STATE_NR] = { }, pid_namespace = stream->pid_namespace;
	const struct model_thread *thread = NULL;
	struct event_places places;
	s64 first, last;

	if (!stream->placer.recording)
		event_placer__set_up(&stream->placer, stream->recording, entry->clock);
	event_placer__find(&stream->placer, reading, &places);
	if (places.nr != 1 || places.at->bound == CLOCK_BOUND_UNKNOWN)
		return -1;
	first = time_before(places.at->value, places.at->bound);
	last = time_after(places.at->value, places.at->bound);
	if (first < stream->model->first || last > stream->model->last ||
	    gaps__find(&stream->model->gaps, first, last))
		return -1;

	if (id > 0) {
		thread = model__identify(stream->model, id, entry->tid <= 0, *places.at,
					 &pid_namespace);
		if (!thread)
			return -1;
	}
	if (!thread || (entry->tid <= 0 && thread->has_siblings))
		return max(model__visit_running_threads(stream->model, first, last, is_of_process,
							thread ? thread->leader : NULL), -1);

	/* Before its start and after its end, a thread is known to be off its CPU too. */
	model_thread__split(thread, first, last, ns);
	if (ns[STATE_RUNNING])
		return 1;
	if (last < thread->born || (thread->died && first > thread->died))
		return 0;
	return ns[STATE_UNKNOWN] ? -1 : 0;
}

static struct event_stream *open_log(const struct event_log *log, struct perf_session *session,
				     struct model *model)
{
	struct clock_recording *recording = perf_session__clocks(session);
	struct event_stream *stream = calloc(1, sizeof(*stream));
	struct log_options options = log->options;
	struct log_context context;

	if (!stream)
		return NULL;

	if (log->markers) {
		stream->markers = marker_spans__open(log, recording);
		if (!stream->markers)
			zfree(&stream);
		return stream;
	}

	stream->path = strcmp(log->path, "-") ? log->path : "standard input";
	stream->source = log->path;
	stream->is_shared = log->is_shared;
	stream->model = model;
	stream->floor = -CLOCK_TIME_MAX;
	options.keep_order |= event_placer__steps_back(recording);
	event_placer__context(recording, &context);
	stream->recording = recording;
	context.ran = model && model->has_switches ? ran : NULL;
	context.ran_data = stream;

	stream->reader = log_reader__open(log->path, &options, &context);
	if (!stream->reader) {
		pr_err("%s: out of memory.\n", stream->path);
	} else if (log_reader__error(stream->reader)) {
		pr_err("%s\n", log_reader__error(stream->reader));
		/* Most stamps cannot be read without the wall clock, so that may be the cause. */
		clock_recording__require(recording, CLK_REALTIME);
	} else if (event_placer__init(&stream->placer, recording,
				      log_reader__clock(stream->reader))) {
		if (!log->is_reread)
			pr_info("%s\n", log_reader__describe(stream->reader));
		return stream;
	}

	log_reader__close(stream->reader);
	free(stream);
	return NULL;
}

/* The middle of all that the stamp can stand for. */
static struct clock_time reading_of(const struct log_entry *entry)
{
	s64 half_ns = entry->resolution_ns / 2;

	if (entry->truncates)
		return (struct clock_time) { entry->time_ns + half_ns, half_ns };
	return (struct clock_time) { entry->time_ns, entry->resolution_ns };
}

static int read_one(struct event_stream *stream, struct pending *one)
{
	int ret;

	while ((ret = log_reader__next(stream->reader, &one->entry)) > 0) {
		event_placer__find(&stream->placer, reading_of(&one->entry), &one->places);
		one->first = 0;
		one->last = one->places.nr - 1;
		if (one->places.nr)
			return 1;
		stream->nr_outside++;
	}

	if (ret < 0)
		pr_err("%s\n", log_reader__error(stream->reader));
	return ret < 0 ? -1 : 0;
}

/* By how much an entry may seem out of order at the earlier of @at[0] and @at[1]. */
static s64 tolerance(const struct clock_time *at)
{
	u64 bound = min_t(u64, max(at[0].bound, at[1].bound), CLOCK_TIME_MAX / 8);

	return min_t(u64, clock_distance(at[0].value, at[1].value) / 2, DISORDER_NS + 2 * bound);
}

/* Lines are written in order, so each is limited by the one before it and the one after. */
static void narrow_places(struct event_stream *stream)
{
	s64 ceiling = CLOCK_TIME_MAX;

	for (size_t i = 0; i < stream->nr_queued; i++) {
		struct pending *one = &stream->queue[i];
		const struct clock_time *at = one->places.at;

		while (one->first < one->last &&
		       at[one->first].value < stream->floor - tolerance(&at[one->first]))
			one->first++;
		stream->floor = at[one->first].value;
	}

	for (size_t i = stream->nr_queued; i--;) {
		struct pending *one = &stream->queue[i];
		const struct clock_time *at = one->places.at;

		while (one->last > one->first &&
		       at[one->last].value - tolerance(&at[one->last - 1]) > ceiling)
			one->last--;
		ceiling = at[one->last].value;
	}
}

static void clear_queue(struct event_stream *stream)
{
	for (size_t i = 0; i < stream->nr_queued; i++)
		free((char *)stream->queue[i].entry.text);
	stream->head = 0;
	stream->nr_queued = 0;
}

/* Queue @one, and those after it up to the first that has a single place. */
static int fill_queue(struct event_stream *stream, struct pending *one)
{
	size_t bytes = 0;
	int ret;

	do {
		struct pending *queue = array__grow(stream->queue, stream->nr_queued, sizeof(*one));

		stream->queue = queue ?: stream->queue;
		if (!queue || log_entry__keep(&one->entry)) {
			pr_err("%s: out of memory.\n", stream->path);
			return -1;
		}
		queue[stream->nr_queued++] = *one;
		bytes += one->entry.text_len;

		ret = 0;
		if (one->places.nr > 1 && stream->nr_queued < QUEUE_ENTRIES && bytes < QUEUE_BYTES)
			ret = read_one(stream, one);
	} while (ret > 0);

	narrow_places(stream);
	return ret;
}

static int next_pending(struct event_stream *stream, struct pending *one)
{
	if (stream->head == stream->nr_queued) {
		int ret = read_one(stream, one);

		clear_queue(stream);
		if (ret <= 0)
			return ret;
		if (one->places.nr == 1) {
			stream->floor = one->places.at[0].value;
			return 1;
		}
		if (fill_queue(stream, one))
			return -1;
	}
	*one = stream->queue[stream->head++];
	return 1;
}

/* Take the first place that is in the recording, with a bound that covers the others. */
static bool choose_place(struct event_stream *stream, const struct pending *one,
			 struct span *span)
{
	const struct clock_time *at = one->places.at;
	const struct log_entry *entry = &one->entry;
	s64 before_ns = min_t(s64, entry->time_ns - entry->start_ns, CLOCK_TIME_MAX / 4);
	s64 after_ns = min_t(s64, entry->end_ns - entry->time_ns, CLOCK_TIME_MAX / 4);

	for (int i = one->first; i <= one->last; i++) {
		s64 slack_ns = entry->resolution_ns;

		span->stamp = at[i];
		span->start = at[i].value - before_ns;
		span->end = at[i].value + after_ns;
		if (!event_placer__covers(&stream->placer, span->start - slack_ns,
					  span->end + slack_ns))
			continue;

		for (int j = one->first; j <= one->last; j++) {
			u64 distance = clock_distance(at[i].value, at[j].value);

			span->stamp.bound = max(span->stamp.bound,
						clock_bound__add(distance, at[j].bound));
		}
		stream->nr_ambiguous += one->first != one->last;
		return true;
	}
	return false;
}

/*
 * A duration is taken as time that passed, so a step inside the span does not move
 * its other end. The clock that measured it may have run at another rate than ours.
 */
static void bound_span(const struct event_stream *stream, const struct log_entry *entry,
		       struct span *span)
{
	s64 other = span->start == span->stamp.value ? span->end : span->start;
	struct clock_time reading = { reading_of(entry).value + (other - span->stamp.value), 0 };
	struct event_places places;

	if (entry->unbounded)
		span->stamp.bound = CLOCK_BOUND_UNKNOWN;
	span->bound = span->stamp.bound;
	if (!entry->has_duration)
		return;

	span->bound = clock_bound__add(span->bound, entry->duration_resolution_ns);
	if (entry->either_end)
		span->bound = clock_bound__add(span->bound, entry->duration_ns);
	event_placer__find(&stream->placer, reading, &places);
	for (int i = 0; i < places.nr; i++) {
		u64 drift_ns = clock_distance(places.at[i].value, other);

		if (drift_ns <= (u64)entry->duration_ns / 8)
			span->bound = clock_bound__add(span->bound, drift_ns);
	}
}

static void map_ids(struct event_stream *stream, const struct log_entry *entry, struct span *span)
{
	struct span_ids *ids = &span->ids;
	const struct model_thread *found;

	*ids = (struct span_ids) {
		.pid = entry->pid, .tid = entry->tid,
		.thread_name_is_tail = entry->thread_name_is_tail,
	};
	memcpy(ids->thread_name, entry->thread_name, sizeof(ids->thread_name));
	memcpy(ids->program, entry->program, sizeof(ids->program));
	memcpy(ids->trace, entry->trace_id, sizeof(ids->trace));
	memcpy(ids->span, entry->span_id, sizeof(ids->span));
	memcpy(ids->parent, entry->parent_id, sizeof(ids->parent));
	if (!stream->model || (entry->pid <= 0 && entry->tid <= 0))
		return;

	found = model__identify(stream->model, entry->tid > 0 ? entry->tid : entry->pid,
				entry->tid <= 0, span->stamp, &stream->pid_namespace);
	if (!found)
		return;
	/* What looks like a pid may be the id of a thread. */
	if (entry->tid > 0 || found->tid != found->pid)
		ids->tid = found->tid;
	ids->pid = found->pid;
}

static int next_span(struct event_stream *stream, struct pending *one, struct span *span)
{
	const struct log_entry *entry = &one->entry;
	int ret;

	while ((ret = next_pending(stream, one)) > 0 && !choose_place(stream, one, span)) {
		stream->nr_outside++;
		if (session_done())
			return 0;
	}
	if (ret <= 0)
		return ret;

	*span = (struct span) {
		.start = span->start, .end = span->end, .stamp = span->stamp,
		.resolution_ns = entry->duration_resolution_ns,
		.has_duration = entry->has_duration, .text_is_cut = entry->text_cut,
		.source = stream->source, .line = entry->line, .name = entry->name,
		.text = entry->text, .text_len = entry->text_len, .message = entry->message,
	};
	bound_span(stream, entry, span);
	map_ids(stream, entry, span);
	return 1;
}

int event_stream__next(struct event_stream *stream, struct span *span)
{
	struct pending one;
	int ret;

	if (stream->markers)
		return session_done() ? 0 : marker_spans__next(stream->markers, span);

	ret = next_span(stream, &one, span);
	if (ret > 0 && stream->writers)
		log_writers__apply(stream->writers, &one.entry, span);
	return ret;
}

static void delete_stream(struct event_stream *stream)
{
	log_writers__delete(stream->writers);
	clear_queue(stream);
	free(stream->queue);
	log_reader__close(stream->reader);
	free(stream);
}

static bool can_use_notes(const struct event_log *log, struct perf_session *session,
			  const struct model *model)
{
	struct stat status;

	if (log->markers || !model || !model->has_switches || !log_notes__exist(session))
		return false;
	if (strcmp(log->path, "-") && (stat(log->path, &status) || S_ISREG(status.st_mode)))
		return true;

	pr_warning("%s: the notes of --log are not used, since they take a file that can be read twice\n",
		   log->path);
	return false;
}

/* Read @log once for the notes of --log, and open it again. */
static struct event_stream *open_with_notes(const struct event_log *log,
					    struct perf_session *session, struct model *model)
{
	struct event_stream *first = open_log(log, session, model), *second = NULL;
	struct event_log again = *log;
	struct pending one;
	struct span span;
	int ret = 1;

	if (!first)
		return NULL;

	first->writers = log_writers__new(session, model);
	while (first->writers && !session_done() && (ret = next_span(first, &one, &span)) > 0) {
		if (log_writers__learn(first->writers, &one.entry, &span))
			break;
	}
	if (ret > 0 && !session_done())
		pr_err("%s: out of memory.\n", first->path);

	if (!ret) {
		again.is_reread = true;
		again.options.keep_order = log_writers__decide(first->writers);
		second = open_log(&again, session, model);
	}
	if (second) {
		second->writers = first->writers;
		first->writers = NULL;
	}
	delete_stream(first);
	return second;
}

struct event_stream *event_stream__open(const struct event_log *log, struct perf_session *session,
					struct model *model)
{
	if (can_use_notes(log, session, model))
		return open_with_notes(log, session, model);
	return open_log(log, session, model);
}

void event_stream__close(struct event_stream *stream)
{
	if (!stream)
		return;

	if (stream->markers) {
		marker_spans__close(stream->markers);
		free(stream);
		return;
	}

	if (log_reader__warning(stream->reader))
		pr_warning("%s\n", log_reader__warning(stream->reader));
	if (stream->nr_outside && !stream->is_shared && !log_reader__error(stream->reader))
		pr_warning("%s: entries outside the recording, left out: %" PRIu64 "\n",
			   stream->path, stream->nr_outside);
	if (stream->nr_ambiguous)
		pr_warning("%s: entries at a time that the clock showed twice, with a bound that covers both: %llu\n",
			   stream->path, (unsigned long long)stream->nr_ambiguous);
	if (stream->writers)
		log_writers__report(stream->writers, stream->path);
	delete_stream(stream);
}
