/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_FORMAT_H
#define __PERF_LATENCY_INPUT_LOG_FORMAT_H

/* The interface between the reader and a format: lines in, records out. */

#include "source.h"
#include "stamp.h"

/*
 * What a line says, before its stamp is settled.
 *
 * @clock: the clock, where the format names it
 * @rounds: a stamp that is a number may have been rounded up
 * @doubtful: the stamp is not where this log puts it, so it may be a quotation
 * @bare_unit_ns: the user's unit for durations that name none, or 0
 * @lacks_unit: a duration was left out for want of a unit
 */
struct log_record {
	struct log_stamp stamp;
	enum log_clock clock;
	bool rounds;
	bool doubtful;
	s64 bare_unit_ns;
	bool lacks_unit;
	bool start_stamped;
	/* The format fills in the duration, the ids, the line and the text. */
	struct log_entry entry;
};

enum log_parsed {
	/* The line belongs to the entry before it. */
	LOG_PARSED_CONTINUATION,
	/* It is a header, an empty row, or the first part of a record. */
	LOG_PARSED_NOTHING,
	/* It should have had a stamp. */
	LOG_PARSED_UNSTAMPED,
	LOG_PARSED_RECORD,
};

/* How often something happened, and on which line first. */
struct log_tally {
	u64 nr;
	u64 line;
};

static inline void log_tally__add(struct log_tally *tally, u64 line, u64 nr)
{
	if (!tally->nr)
		tally->line = line;
	tally->nr += nr;
}

/* What a trace lacks: the other end of a span, an event's time or text, a stretch of events. */
struct log_flaws {
	struct log_tally unpaired, unreadable, gaps;
};

/*
 * @parse: return an enum log_parsed or a negative errno. The record comes in
 *	set to the whole line with no duration or ids, and may point into @line.
 * @next: instead of @parse, for a format that reads the source itself. Fill in
 *	the next entry, which starts at its stamp, with its clock and its time.
 *	Return 1, or 0 at the end.
 * @finish: optional; check the end of the input and forget any partial record
 */
struct log_format {
	const char *name;
	struct log_error *err;
	struct log_flaws flaws;
	int (*next)(struct log_format *format, struct log_entry *entry);
	int (*parse)(struct log_format *format, const struct log_line *line,
		     struct log_record *rec);
	int (*finish)(struct log_format *format);
	void (*close)(struct log_format *format);
};

/* The first lines of a log, and the user's clock. */
struct log_sample {
	const struct log_line *lines;
	size_t nr;
	enum log_clock clock;
};

/* Each returns NULL if the sample is not in its format, or after recording a failure. */
struct log_format *log_ftrace__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_jsonl__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_csv__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_text__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_pattern__compile(const char *source, struct log_error *err);
/* Likewise, but it looks at a source of which nothing has been read. */
struct log_format *log_chrome__detect(struct log_source *src, enum log_clock clock,
				      const struct log_context *context, struct log_error *err);

/* These two only with json-c. The first reads all of @src. */
struct log_format *log_chrome__new(struct log_source *src, enum log_clock clock,
				   const struct log_context *context, struct log_error *err);
/* With @pretty, an object may take many lines. */
struct log_format *log_jsonl__new(enum log_clock clock, bool pretty, struct log_error *err);

#endif /* __PERF_LATENCY_INPUT_LOG_FORMAT_H */
