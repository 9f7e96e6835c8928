/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_READER_H
#define __PERF_LATENCY_INPUT_LOG_READER_H

/* The state of a reader, which reader.c changes and describe.c puts into words. */

#include "key.h"
#include "reorder.h"
#include "schedule.h"

struct log_reader {
	struct log_error err;
	struct log_options options;
	struct log_context context;
	struct clock_zone user_zone;
	char trace_id[33];

	struct log_source *source;
	struct log_format *format;
	struct log_habits habits;
	struct log_word words[LOG_WORDS_NR];
	struct log_settler settler;
	struct log_window window;
	bool at_end;

	/* The end that the schedule has shown the stamps to mark, if the format left it open. */
	struct log_schedule schedule;
	enum log_stamped shown;
	bool is_decided, was_decided_at_once;

	/* What the entries have had so far. @stamped is that of the first duration. */
	u64 nr_entries, nr_returned;
	struct log_span span;
	s64 resolution_ns;
	enum log_stamped stamped;
	bool has_durations, has_ids, has_names;

	struct log_tally unstamped, foreign, bad, lacks_unit, late, either_end, out_of_order;
	/* Why the first bad row was left out, and why the whole log was. */
	struct log_error first_bad, skipped;
	char message[LOG_MESSAGE_MAX];
};

/* The first half of log_reader__open(): it has a format, but has read no entry yet. */
struct log_reader *log_reader__detect(const char *path, const struct log_options *options,
				      const struct log_context *context);

#endif /* __PERF_LATENCY_INPUT_LOG_READER_H */
