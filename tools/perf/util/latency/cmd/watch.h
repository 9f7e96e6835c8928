/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of perf clocks watch.
 *
 * The watcher holds the recorder's segments and the lines of the logs, and never waits for a
 * disk or an analysis. That work is done by jobs: child processes, one of each kind at a time,
 * which die with the watcher. All times are on CLOCK_MONOTONIC_RAW.
 */
#ifndef __PERF_LATENCY_CMD_WATCH_H
#define __PERF_LATENCY_CMD_WATCH_H

#include <limits.h>
#include <regex.h>
#include <linux/list.h>

#include "util/clocks/record/host.h"
#include "util/debug.h"
#include "util/latency/input/options.h"
#include "util/latency/record/history.h"
#include "watch-store.h"

#define TRIGGER_TEXT_MAX	1024
#define MAX_FOUND		64
/* The sources of triggers are the logs, by their number, and these. */
#define SOURCE_STALLS		DUMP_STALLS
#define SOURCE_MARKERS		(SOURCE_STALLS + 1)
#define START_UNKNOWN		(-CLOCK_TIME_MAX)
/* What jobs add to their niceness if they analyse a recording. */
#define JOB_NICENESS		10

enum trigger_kind { TRIGGER_REQUEST, TRIGGER_MATCH, TRIGGER_STALL, TRIGGER_SIGNAL, TRIGGER_NR };

/**
 * struct trigger - a reason for a dump
 * @kind: which option it is due to
 * @source: where it was found
 * @start_ns: the earliest that it can have begun, or START_UNKNOWN
 * @end_ns: the latest that it can have ended
 * @duration_ns: how long it took, or -1
 * @text: its line or its name, which is not safe to print
 * @stall_line: if it is a stall, a line of a log that gives its thread and its time
 */
struct trigger {
	enum trigger_kind kind;
	int source;
	s64 start_ns, end_ns, duration_ns;
	char text[TRIGGER_TEXT_MAX], stall_line[160];
};

/* A dump goes through these in order. Each of the last three is done by the job of that number. */
enum dump_stage { STAGE_OPEN, STAGE_CLOSED, STAGE_SAVE, STAGE_EXPLAIN, STAGE_EXEC, STAGE_NR };
enum { JOB_SCAN = STAGE_NR, JOB_NR };

/**
 * struct dump - a dump, from its first trigger to its explanation
 * @node: in the watcher's list, oldest first
 * @stage: while it is open it takes more triggers; once closed it waits for its last records
 * @due_ns: when it is to be closed
 * @first_ns: the earliest start of its triggers
 * @last_ns: their latest end
 * @worst: the longest of them
 * @nr_triggers: how many they are
 * @nr_apart: how many of them began after those before had ended
 * @earlier_ns: the end of the last trigger before them
 * @last_number: the number of their last one among all triggers
 * @kinds: a mask of their kinds
 * @sources: a mask of the sources that have requests to explain
 * @stall_lines: the lines of its stalls
 * @name: its name in the store
 * @time: the argument of --time that explains it, or ""
 */
struct dump {
	struct list_head node;
	enum dump_stage stage;
	s64 due_ns, first_ns, last_ns, earlier_ns;
	struct trigger worst;
	u64 nr_triggers, nr_apart, last_number;
	unsigned int kinds, sources;
	char stall_lines[4096], name[DUMP_NAME_MAX], time[64];
};

/* What jobs tell the watcher, in memory that they share with it. */
struct job_results {
	char time[64];
	s64 scanned_ns;
	size_t nr_found;
	struct trigger found[MAX_FOUND];
};

struct watch_options {
	struct event_logs logs;
	bool wants_markers;
	s64 slower_than_ns, stall_ns;
	const char *during, *match, *command;
	regex_t during_regex, match_regex;
	s64 hold_ns, before_ns, interval_ns;
	u64 memory;
	unsigned int per_hour;
};

struct watch {
	struct watch_options options;
	/* This program, by the name that it had before any upgrade. */
	char perf_path[PATH_MAX];
	struct dump_store store;
	struct segment_source recorder;
	struct history *history;
	struct watched_log *logs[DUMP_MAX_LOGS];
	size_t nr_logs;

	struct list_head dumps;
	struct job { pid_t pid; struct dump *dump; } jobs[JOB_NR];
	struct job_results *results;
	/* What the explanation prints. */
	int explanation_fd;
	/* The processes of the latest jobs, whose waits are no stalls. */
	pid_t own_pids[256];
	size_t nr_own_pids;
	/* Markers and stalls have been looked for up to here. */
	s64 started_ns, scanned_ns;

	/* When the last options.per_hour dumps were closed, as a ring. */
	s64 *closed_ns;
	u64 nr_closed, nr_saved, nr_skipped, nr_skipped_told;
	s64 skipped_told_ns;
	/* All triggers so far, and the latest end of one. */
	u64 nr_triggers;
	s64 triggered_ns;
};

#define watch_info(format, ...)	pr_info("[ perf clocks watch: " format " ]\n", ##__VA_ARGS__)

static inline s64 watch__now(void)
{
	return clock_host__now(CLOCK_MONOTONIC_RAW);
}

/* The time of the oldest record that is held. */
static inline s64 watch__oldest(const struct watch *watch)
{
	size_t nr;
	const struct segment *segments = history__segments(watch->history, &nr);

	return nr ? segments->start_ns : watch->recorder.start_ns;
}

/* The logs have a third of the memory. The recorder's segments are an eighth of the rest each. */
static inline u64 watch__log_memory(const struct watch *watch)
{
	return watch->options.logs.nr ? watch->options.memory / 3 : 0;
}

static inline u64 watch__segment_size(const struct watch *watch)
{
	return (watch->options.memory - watch__log_memory(watch)) / 8;
}

/* The next scan needs the records from here on. */
static inline s64 watch__scan_from(const struct watch *watch)
{
	return watch->scanned_ns - watch->options.stall_ns - watch->options.before_ns;
}

/* watch-loop.c. Run until a signal or the end of the recorder. Returns 0, or -1 after a message. */
int watch__run(struct watch *watch, int argc, const char **record_argv);

/* watch-trigger.c */
/* Have a dump made for @trigger. Returns false if a limit forbids that. */
bool watch__trigger(struct watch *watch, const struct trigger *trigger);
void watch__tell_skipped(struct watch *watch);
void watch__close_dump(struct watch *watch, struct dump *dump);

/* watch-dump.c */
/* Start the job of @dump's stage. */
void watch__start_job(struct watch *watch, struct dump *dump);
/* That job has ended with this status of wait(). This may free the dump. */
void watch__end_job(struct watch *watch, enum dump_stage stage, int status);
/* As fork(), for the job of that @number. */
pid_t watch__fork(struct watch *watch, int number);

/* watch-scan.c. In a job: fill in the results with what is new. Returns 0 or -1. */
int watch__scan(struct watch *watch);

/* watch-log.c */
/* NULL after a message. */
struct watched_log *watched_log__new(const struct event_log *log, int source);
void watched_log__delete(struct watched_log *log);
const struct event_log *watched_log__options(const struct watched_log *log);
/* Read what is new, and make its triggers. Returns true if there may be more already. */
bool watched_log__read(struct watched_log *log, struct watch *watch);
/* A descriptor that is readable when the log should be read at once, or -1. */
int watched_log__fd(const struct watched_log *log);
/* Forget the lines that were read before @from_ns, and more until they fit in @size bytes. */
void watched_log__trim(struct watched_log *log, s64 from_ns, u64 size);
/* The bytes of the lines since @from_ns. *@has_durations is set if one of them has one. */
u64 watched_log__size(const struct watched_log *log, s64 from_ns, bool *has_durations);
void watched_log__write(const struct watched_log *log, s64 from_ns, FILE *out);
/* Lines up to this time were forgotten for want of memory; or 0. */
s64 watched_log__lost_ns(const struct watched_log *log);

#endif /* __PERF_LATENCY_CMD_WATCH_H */
