/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_LOG_H
#define __PERF_LATENCY_INPUT_LOG_LOG_H

/*
 * A streaming reader of logs: text, JSON lines, CSV or a trace in, timed entries out.
 *
 * Memory does not grow with the log, unless it is a Chrome trace, which has to
 * be sorted as a whole. Whatever a stamp leaves open is settled from the
 * recording, never from the clock or the zone of this machine.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <linux/types.h>
#include <clocks/escape.h>

/* A longer line, or CSV record, is an error. */
#define LOG_LINE_MAX		(1024 * 1024)
/* An entry keeps this much of its text. */
#define LOG_TEXT_MAX		(64 * 1024)
/* And this much of its name. */
#define LOG_NAME_MAX		4096
/* Entries are sorted within a window of this many entries, or bytes of text. */
#define LOG_REORDER_ENTRIES	4096
#define LOG_REORDER_BYTES	(16 * 1024 * 1024)

/* The long options that messages tell the user to try. */
#define LOG_OPT_CLOCK		"events-clock"
#define LOG_OPT_ZONE		"events-zone"
#define LOG_OPT_FORMAT		"events-format"
#define LOG_OPT_PATTERN		"events-pattern"
#define LOG_OPT_UNIT		"events-unit"
#define LOG_OPT_STAMPED		"events-stamped"
#define LOG_OPT_DURATION	"events-duration"
#define LOG_OPT_DECIMAL		"events-decimal"
#define LOG_OPT_TRACE		"trace"

struct clock_zone;
struct log_entry;

enum log_clock {
	LOG_CLOCK_AUTO,
	LOG_CLOCK_REALTIME,
	LOG_CLOCK_MONO,
	LOG_CLOCK_MONO_RAW,
	LOG_CLOCK_BOOTTIME,
	LOG_CLOCK_TAI,
	LOG_CLOCK_PERF,
	LOG_CLOCK_NR,
};

/* Which end of its duration a line's stamp marks. */
enum log_stamped {
	/* Nothing says which. Programs log work when it is done, so it is taken for the end. */
	LOG_STAMPED_AUTO,
	LOG_STAMPED_END,
	LOG_STAMPED_START,
	/* Some programs with this format stamp the start, and others the end. */
	LOG_STAMPED_EITHER,
};

/**
 * struct log_options - the user's overrides; all zeroes detects everything.
 *	The strings must outlive the reader.
 * @clock: the clock of the stamps
 * @zone: "UTC", an offset or an IANA name, for stamps that carry no offset.
 *	A name is looked up by setting TZ for a moment, so no other thread may
 *	use the environment or local time during a call to the reader.
 * @format: a name from known.c, or the log format of nginx, Apache or gunicorn
 * @pattern: the layout of a line, for any other format
 * @duration: the name of the field that holds the duration, or the number of its column
 * @duration_unit: the unit, such as "ms", of durations that name none
 * @decimal: the decimal mark of durations, "." or ","
 * @stamped: which end of a duration the stamps mark
 * @trace: return only the entries with this trace id
 * @is_one_of_several: it is no error if the log is empty or misses the recording
 * @keep_order: return entries in file order. Set it when the log's clock was
 *	stepped back during the recording: only that order is then true.
 */
struct log_options {
	enum log_clock clock;
	const char *zone;
	const char *format;
	const char *pattern;
	const char *duration;
	const char *duration_unit;
	const char *decimal;
	enum log_stamped stamped;
	const char *trace;
	bool is_one_of_several;
	bool keep_order;
};

struct log_span {
	bool known;
	s64 start_ns;
	s64 end_ns;
};

/**
 * struct log_context - what is known of the recording
 * @span: its lowest and highest time on each clock. A log on a clock whose
 *	span is not known is not checked for overlap.
 * @zone: its time zone, or NULL
 * @host: the name of its machine, or NULL
 * @ran: was @entry's thread on a CPU at some time between two readings of its
 *	clock? With only a pid, any thread of that process counts, and with no ids any
 *	thread at all. Return 1, 0, or -1 if that is not known. May be NULL.
 * @ran_data: passed to @ran
 */
struct log_context {
	struct log_span span[LOG_CLOCK_NR];
	const struct clock_zone *zone;
	const char *host;
	int (*ran)(void *data, const struct log_entry *entry, s64 first_ns, s64 last_ns);
	void *ran_data;
};

/**
 * struct log_entry - a stamped line and the lines that continue it
 * @clock: the clock of @time_ns, @start_ns and @end_ns; never LOG_CLOCK_AUTO
 * @time_ns: the stamp
 * @resolution_ns: the worth of the stamp's last digit
 * @truncates: the clock read from @time_ns up to @resolution_ns later. If
 *	false, it may also have read up to @resolution_ns earlier.
 * @unbounded: the stamp is off by an unknown amount
 * @either_end: it is not known which end of the span the stamp marks, so the
 *	span may be off by its whole length
 * @stamped: which end that is, as far as the line and its format say
 * @has_duration: the line gives a duration
 * @duration_ns: that duration, or 0
 * @duration_resolution_ns: the worth of its last digit, which errs either way
 * @start_ns: start of the span, not widened by either resolution
 * @end_ns: end of the span; both ends equal @time_ns without a duration
 * @pid: the process as the log numbers it, or -1
 * @tid: the thread as the log numbers it, or -1. Both are ids of the kernel's,
 *	never the numbers that a runtime gives to its threads.
 * @id_is_either: @pid may be the id of a process or of a thread; @tid is -1
 * @thread_name: what the line calls its thread, or "". No thread need have that name.
 * @thread_name_is_tail: the start of that name may have been cut off
 * @program: what syslog or the journal calls the writer, cut like a comm, or ""
 * @trace_id: in lower-case hexadecimal, padded with zeroes to full width, or ""
 * @span_id: likewise
 * @parent_id: likewise, of the span's parent
 * @line: number of the entry's first line, from 1
 * @offset: where that line starts, after any gzip is undone. It can be wrong if the
 *	log has NULs or is not UTF-8, and is 0 if the entry is not a line as it stands.
 * @out_of_order: an entry with a later stamp has already been returned
 * @text: the lines, joined by '\n', without colour codes, NUL-terminated.
 *	Not safe to print: use <clocks/escape.h>.
 * @text_len: length of @text
 * @message: offset in @text of what follows a leading stamp, else 0
 * @text_cut: text past LOG_TEXT_MAX was dropped
 * @name: what the format calls the span or the instant; NULL if it has no names.
 *	NUL-terminated, valid as long as @text, and no safer to print.
 * @name_len: length of @name
 */
struct log_entry {
	enum log_clock clock;
	s64 time_ns;
	s64 resolution_ns;
	bool truncates;
	bool unbounded;
	bool either_end;
	enum log_stamped stamped;
	bool has_duration;
	s64 duration_ns;
	s64 duration_resolution_ns;
	s64 start_ns;
	s64 end_ns;
	s32 pid;
	s32 tid;
	bool id_is_either;
	bool thread_name_is_tail;
	char thread_name[48];
	char program[16];
	char trace_id[33];
	char span_id[17];
	char parent_id[17];
	u64 line;
	s64 offset;
	bool out_of_order;
	const char *text;
	size_t text_len;
	size_t message;
	bool text_cut;
	const char *name;
	size_t name_len;
};

struct log_reader;

/*
 * Open @path, or standard input for "-", and detect its format and clock.
 * The arguments are copied; @options may be NULL. Return NULL only if there is
 * no memory for a reader. After any other failure log_reader__error() is set.
 */
struct log_reader *log_reader__open(const char *path, const struct log_options *options,
				    const struct log_context *context);

/*
 * Fill @entry, whose text stays valid until the next call. Return 1, 0 at the
 * end, or a negative errno, which every later call repeats. -ERANGE, once the
 * whole log is read, means that it does not overlap the recording.
 */
int log_reader__next(struct log_reader *reader, struct log_entry *entry);

/* The clock of every entry; LOG_CLOCK_AUTO if opening failed. */
enum log_clock log_reader__clock(const struct log_reader *reader);

/*
 * The next three return one line that is safe to print and starts with the
 * log's name. It stays valid until the next call on @reader.
 */

/* The format, the clock, the resolution and whatever was assumed. */
const char *log_reader__describe(struct log_reader *reader);
/* What was left out or not sorted so far, or NULL. Ask after the last entry. */
const char *log_reader__warning(struct log_reader *reader);
/* The line, the cause and what to try next, or NULL if nothing has failed. */
const char *log_reader__error(const struct log_reader *reader);

void log_reader__close(struct log_reader *reader);

const char *log_clock__name(enum log_clock clock);
/* Return 0, or -EINVAL if @name is no clock. */
int log_clock__parse(const char *name, enum log_clock *clock);

#endif /* __PERF_LATENCY_INPUT_LOG_LOG_H */
