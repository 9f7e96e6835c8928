/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_LAYOUT_H
#define __PERF_LATENCY_INPUT_LOG_LAYOUT_H

/*
 * The compiled pattern of a format. The names of its groups say what they hold:
 *
 *	time		a stamp: any date or time of day, or a number
 *	Y m d H M S z	parts of a stamp, as in strptime(); f is a fraction of a second
 *	duration	a duration, in the format's unit unless it has its own
 *	pid, tid	the kernel's id of the process, and of the thread
 *	task		the id of a process that has only one thread
 *	id		an id that may be a process's or a thread's
 *	thread		the thread's name; "tail" if only its last 15 bytes are kept
 *	program		the program's name
 *	trace, span, parent, traceparent	the ids of a tracing system
 *	name		what the format calls the span
 *
 * Of the others, only the start counts, or that they matched at all:
 *
 *	message		free text starts here, and may state a duration or ids
 *	payload		another program's line starts here
 *	partial		that line goes on in the next one
 *	end		this line's stamp marks the end, unlike the format's others
 *	heading		the line holds only the stamp of the lines after it
 *	skip		the line says nothing
 *
 * The callouts (?C1) and (?C2) succeed only at the end of a whole stamp, and of a whole
 * duration, that starts where the group just before them does.
 */

#include "format.h"

struct log_layout;

/* @known is copied, and its pattern compiled. Return NULL after a failure. */
struct log_layout *log_layout__new(const struct log_known *known, struct log_error *err);
void log_layout__delete(struct log_layout *layout);
const struct log_known *log_layout__known(const struct log_layout *layout);
/* Is it to be matched from the end of the line's stamp? */
bool log_layout__follows_stamp(const struct log_layout *layout);
bool log_layout__has_groups(const struct log_layout *layout);
/* Spend some time now to make many matches faster. */
void log_layout__optimize(struct log_layout *layout);

/* Does it match right at @offset in @text? */
bool log_layout__match(struct log_layout *layout, const char *text, size_t len, size_t offset);
/* Fill in @rec from that match. Return an enum log_parsed or a negative errno. */
int log_layout__apply(struct log_layout *layout, const char *text, struct log_record *rec,
		      struct log_error *err);
/* Forget the last heading. */
void log_layout__rewind(struct log_layout *layout);

#define LOG_LAYOUTS_MAX	64

/* In the order of the table. */
struct log_layouts {
	size_t nr;
	struct log_layout *all[LOG_LAYOUTS_MAX];
};

/* Compile the known formats that @sample can be in. Return 0 or a negative errno. */
int log_layouts__add_known(struct log_layouts *layouts, const struct log_sample *sample,
			   enum log_syntax syntax, bool wraps, struct log_error *err);
void log_layouts__exit(struct log_layouts *layouts);

/* From the language of --events-pattern, and from that of a server's configuration. */
struct log_layout *log_layout__from_pattern(const char *pattern, struct log_error *err);
struct log_layout *log_layout__from_server(const char *pasted, struct log_error *err);

#endif /* __PERF_LATENCY_INPUT_LOG_LAYOUT_H */
