/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_FORMAT_H
#define __PERF_LATENCY_INPUT_LOG_FORMAT_H

/* The interface between the reader and a format: lines in, records out. */

#include "known.h"
#include "source.h"
#include "stamp.h"

/**
 * struct log_habits - how one log writes its durations, as told and as seen so far
 * @clock: the user's clock, which decides among several times in one record
 * @unit_ns: the user's unit for durations that name none, or 0
 * @field: the user's name for the duration's field, or NULL
 * @column: the user's column for it, from 1, or 0
 * @decimal: the user's decimal mark, or 0
 * @marks: what the numbers so far suggest about that mark
 * @label: where the first duration was found
 * @words: LOG_WORDS_NR words that were looked up lately
 */
struct log_habits {
	enum log_clock clock;
	s64 unit_ns;
	const char *field;
	int column;
	char decimal;
	unsigned int marks;
	char label[40];
	struct log_word *words;
};

/**
 * struct log_record - what a line says, before its stamp is settled
 * @stamp: the writer's stamp. Only a record with @collected can lack one.
 * @collected: the stamp that Docker, syslog or the like put on the line, or NULL
 * @habits: those of the log
 * @payload: set by the format of such a wrapper, to the line inside it
 * @is_partial: that line goes on in the next record
 * @doubtful: @stamp is not where this log puts it, so it may be a quotation
 * @may_be_access: it is in no known format, and has the first line of a web request
 * @lacks_unit: a duration was left out for want of a unit
 * @unclear: a duration whose comma or point may mark decimals or thousands, or ""
 * @entry: the format fills in the duration, the ids, the line and the text
 */
struct log_record {
	struct log_stamp stamp;
	const struct log_stamp *collected;
	struct log_habits *habits;
	const char *payload;
	bool is_partial, doubtful, may_be_access, lacks_unit;
	char unclear[8];
	struct log_entry entry;
};

enum log_parsed {
	/* The line belongs to the entry before it. */
	LOG_PARSED_CONTINUATION,
	/* It is a header, an empty row, or the first part of a record. */
	LOG_PARSED_NOTHING,
	/* It should have had a stamp. */
	LOG_PARSED_UNSTAMPED,
	/* It has a stamp, but is not in the format that the user gave. */
	LOG_PARSED_FOREIGN,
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
 * @advice: what to tell the user if no line turns out to have a duration, or NULL
 * @parse: return an enum log_parsed or a negative errno. -EBADMSG costs only this
 *	row. The record comes in set to the whole line with no duration or ids, and
 *	may point into @line.
 * @next: instead of @parse, for a format that reads the source itself. Fill in
 *	the next entry, which starts at its stamp, with its clock and its time.
 *	Return 1, or 0 at the end.
 * @finish: optional; check the end of the input and forget any partial record
 */
struct log_format {
	const char *name, *advice;
	struct log_error *err;
	struct log_flaws flaws;
	int (*next)(struct log_format *format, struct log_entry *entry);
	int (*parse)(struct log_format *format, const struct log_line *line,
		     struct log_record *rec);
	int (*finish)(struct log_format *format);
	void (*close)(struct log_format *format);
};

static inline void log_record__init(struct log_record *rec, const struct log_line *line,
				    struct log_habits *habits)
{
	*rec = (struct log_record){
		.habits = habits,
		.entry = {
			.pid = -1, .tid = -1, .line = line->number, .offset = line->offset,
			.text = line->text, .text_len = line->len,
		},
	};
}

/**
 * struct log_sample - what a format is detected from
 * @lines: the first lines of the log
 * @nr: how many there are
 * @habits: those of the log
 * @wanted: the known format that the user named, or NULL
 * @pasted: the server's own format string that the user gave instead, or NULL
 * @is_wrapped: the lines came out of a wrapper, so they need no stamps
 */
struct log_sample {
	const struct log_line *lines;
	size_t nr;
	struct log_habits *habits;
	const struct log_known *wanted;
	const char *pasted;
	bool is_wrapped;
};

/* Each returns NULL if the sample is not in its format, or after recording a failure. */
struct log_format *log_wrapper__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_ftrace__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_jsonl__detect(const struct log_sample *sample, struct log_error *err);
struct log_format *log_csv__detect(const struct log_sample *sample, struct log_error *err);
/* Likewise, but these look at a source of which nothing has been read, and read all of it. */
struct log_format *log_chrome__detect(struct log_source *src, enum log_clock clock,
				      const struct log_context *context, struct log_error *err);
struct log_format *log_tracing__detect(struct log_source *src, enum log_clock clock,
				       const struct log_context *context, struct log_error *err);

/* These return NULL only after a failure. With @wraps, they read the known wrappers alone. */
struct log_format *log_jsonl__new(const struct log_sample *sample, bool wraps,
				  struct log_error *err);
struct log_format *log_text__new(const struct log_sample *sample, bool wraps,
				 struct log_error *err);
struct log_format *log_text__from_pattern(const char *pattern, struct log_error *err);

#endif /* __PERF_LATENCY_INPUT_LOG_FORMAT_H */
