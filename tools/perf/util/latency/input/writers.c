// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "util/clocks/recording.h"
#include "util/debug.h"
#include "util/latency/input/log/log.h"
#include "util/latency/model/ids.h"
#include "habit.h"
#include "notes.h"
#include "writers.h"

/* A logger is taken to buffer if more than one line in so many is late. */
#define LATE_PARTS	20

/* What the writes of one process have shown. */
struct logger {
	u64 nr_signs[SIGN_NR];
	const struct model_thread *writer;
	bool has_several_writers;
};

struct log_writers {
	struct clock_recording *recording;
	const struct model *model;
	struct log_notes *notes;
	/* By the main thread of the process. */
	struct hashmap loggers;

	/* Of the writes that have the text of an entry. */
	unsigned long long nr_writes, nr_late, nr_joined, nr_unrecorded;
	bool has_coarse_stamps;

	/* For the second pass. */
	bool sets_times;
	unsigned long long nr_entries, nr_given, nr_handed;
	s64 latest_time;
};

struct log_writers *log_writers__new(struct perf_session *session, const struct model *model)
{
	struct log_writers *writers = malloc(sizeof(*writers));
	struct log_notes *notes = writers ? log_notes__read(session) : NULL;

	if (!notes) {
		free(writers);
		return NULL;
	}
	*writers = (struct log_writers) {
		.recording = perf_session__clocks(session), .model = model, .notes = notes,
	};
	id_map__init(&writers->loggers);
	return writers;
}

void log_writers__delete(struct log_writers *writers)
{
	struct hashmap_entry *entry;
	struct hashmap *loggers;
	size_t bucket;

	if (!writers)
		return;

	loggers = &writers->loggers;
	hashmap__for_each_entry(loggers, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(loggers);
	log_notes__delete(writers->notes);
	free(writers);
}

/* False if @noted has no time in the recording. Its thread is NULL if that was not recorded. */
static bool place_write(const struct log_writers *writers, const struct noted_write *noted,
			struct line_write *write, u64 *bound)
{
	struct clock_time time = {
		noted->note.tick * LOG_NOTE_TICK_NS + LOG_NOTE_TICK_NS / 2, LOG_NOTE_TICK_NS / 2,
	};
	s64 gap_ns = (noted->note.tick - noted->previous_tick) * LOG_NOTE_TICK_NS;
	const struct model_thread *thread;

	if (!clock_recording__place(writers->recording, CLK_MONO, -1, time, &time) ||
	    time.bound == CLOCK_BOUND_UNKNOWN)
		return false;

	thread = model__thread(writers->model, noted->note.tid, time.value);
	if (!noted->note.tid)
		thread = NULL;
	write->thread = thread && model_thread__has_schedule(thread) ? thread : NULL;
	write->time = time.value;
	write->previous = noted->previous_tick ? time.value - gap_ns : 0;
	*bound = time.bound;
	return true;
}

static int add_sign(struct log_writers *writers, const struct line_write *write)
{
	struct logger *logger;

	if (!hashmap__find(&writers->loggers, write->thread->leader, &logger)) {
		logger = calloc(1, sizeof(*logger));
		if (!logger || hashmap__add(&writers->loggers, write->thread->leader, logger)) {
			free(logger);
			return -ENOMEM;
		}
		logger->writer = write->thread;
	}
	logger->has_several_writers |= logger->writer != write->thread;
	logger->nr_signs[line_write__sign(write, writers->model)]++;
	return 0;
}

int log_writers__learn(struct log_writers *writers, const struct log_entry *entry,
		       const struct span *span)
{
	const struct noted_write *noted;
	size_t nr = log_notes__meet(writers->notes, entry, &noted);
	u8 nr_lines = nr ? log_note__count_lines(entry->text, entry->text_len) : 0;

	for (; nr; nr--, noted++) {
		struct line_write write = { .span = span };
		u64 bound;

		if (!place_write(writers, noted, &write, &bound))
			continue;

		writers->nr_writes++;
		writers->nr_joined += noted->note.nr_lines > nr_lines;
		writers->has_coarse_stamps |= entry->resolution_ns > (s64)NSEC_PER_USEC;
		writers->nr_unrecorded += !write.thread;
		if (!write.thread)
			continue;
		writers->nr_late += line_write__is_late(&write);
		if (add_sign(writers, &write))
			return -ENOMEM;
	}
	return 0;
}

static bool is_buffered(const struct log_writers *writers)
{
	return writers->nr_joined || writers->nr_late * LATE_PARTS > writers->nr_writes;
}

/* Does the process of @thread write its lines on the threads that do the work? */
static bool is_direct(const struct log_writers *writers, const struct model_thread *thread)
{
	const struct logger *logger;
	u64 own, handed;
	const u64 *nr;

	if (!hashmap__find(&writers->loggers, thread->leader, &logger))
		return false;

	nr = logger->nr_signs;
	own = nr[SIGN_OWN];
	handed = nr[SIGN_HANDED];
	/* A logging thread is the one writer among the threads of its process. */
	if (thread->leader->has_siblings && !logger->has_several_writers)
		handed += nr[SIGN_EITHER];
	else
		own += nr[SIGN_EITHER];
	return 2 * handed <= own &&
	       (own || !thread->leader->has_siblings || nr[SIGN_BUSY] > nr[SIGN_UNKNOWN]);
}

bool log_writers__decide(struct log_writers *writers)
{
	const struct hashmap *loggers = &writers->loggers;
	struct hashmap_entry *entry;
	bool has_direct = false;
	size_t bucket;

	hashmap__for_each_entry(loggers, entry, bucket)
		has_direct |= is_direct(writers, entry->pkey);
	writers->sets_times = has_direct && writers->has_coarse_stamps && !is_buffered(writers);
	return writers->sets_times;
}

/* The span ends at the write, unless its own stamp says more. */
static void move_span(struct span *span, const struct line_write *write, u64 bound)
{
	if (span->has_duration)
		bound += line_write__delay_ns(write) + span->resolution_ns;
	if (bound >= span->bound)
		return;

	span->start = write->time - span__ns(span);
	span->end = write->time;
	span->bound = bound;
}

/* Put a stamp that has no note next to those that have, so that it does not hold them up. */
static void move_stamp(struct clock_time *stamp, s64 latest_time)
{
	s64 value = clamp(latest_time, time_before(stamp->value, stamp->bound), stamp->value);

	if (stamp->bound != CLOCK_BOUND_UNKNOWN)
		*stamp = (struct clock_time) { value, stamp->bound + (stamp->value - value) };
}

void log_writers__apply(struct log_writers *writers, const struct log_entry *entry,
			struct span *span)
{
	const struct noted_write *noted = log_notes__take(writers->notes, entry);
	struct line_write write = { .span = span };
	bool is_given = false;
	u64 bound;

	writers->nr_entries++;
	span->is_written_later = is_buffered(writers);
	if (span->is_written_later)
		return;

	if (noted && place_write(writers, noted, &write, &bound) && write.thread &&
	    !line_write__is_early(&write)) {
		is_given = is_direct(writers, write.thread) &&
			   !line_write__is_foreign(&write, writers->model);
		writers->nr_handed += !is_given;
		span->is_written_later = !is_given;
	}
	if (!is_given) {
		if (writers->sets_times)
			move_stamp(&span->stamp, writers->latest_time);
		return;
	}

	writers->nr_given++;
	writers->latest_time = write.time;
	span->ids.pid = write.thread->pid;
	span->ids.tid = write.thread->tid;
	if (writers->sets_times) {
		move_span(span, &write, bound);
		span->stamp = (struct clock_time) { write.time, bound };
	}
}

void log_writers__report(const struct log_writers *writers, const char *name)
{
	unsigned long long nr_lost = log_notes__nr_lost(writers->notes);

	if (!writers->nr_writes)
		pr_info("%s: no entry is one of the writes that --log has noted\n", name);
	else if (is_buffered(writers))
		pr_warning("%s: its logger buffers, since %llu of %llu writes %s; so --log gives no entry a thread or a time\n",
			   name, writers->nr_joined ?: writers->nr_late, writers->nr_writes,
			   writers->nr_joined ? "hold several entries" : "came late");
	else if (writers->nr_given || !(writers->nr_handed || writers->nr_unrecorded))
		pr_info("%s: entries whose writer is known from --log: %llu of %llu\n",
			name, writers->nr_given, writers->nr_entries);

	if (writers->nr_handed)
		pr_warning("%s: entries that may have been handed to an asynchronous logger, so that --log gives them no thread or time: %llu\n",
			   name, writers->nr_handed);
	if (writers->nr_unrecorded)
		pr_warning("%s: writes by threads that were not recorded: %llu; record those too, or use -a\n",
			   name, writers->nr_unrecorded);
	if (nr_lost)
		pr_warning("%s: writes to logs that the recorder has missed: %llu\n", name,
			   nr_lost);
}
