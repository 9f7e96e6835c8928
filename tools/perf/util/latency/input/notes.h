/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's notes of the writes to logs, and which of them belongs to a line.
 *
 * A note fits only a line with the text that was written, so a log may be copied, compressed,
 * filtered or joined, and a line that was edited gets no note. Lines with the same text get
 * their notes in order if there are as many of both. If not, their offsets decide, provided
 * that no line of the log contradicts those.
 *
 * That takes two passes over the log: log_notes__meet() for each entry, then log_notes__take().
 */
#ifndef __PERF_LATENCY_INPUT_NOTES_H
#define __PERF_LATENCY_INPUT_NOTES_H

#include "util/latency/record/log-notes.h"

struct log_entry;
struct log_notes;
struct perf_session;

struct noted_write {
	struct log_note note;
	/* When the thread's write before this one ended, or 0. */
	s64 previous_tick;
	/* Private to notes.c. */
	u32 nr_met, nr_taken;
};

bool log_notes__exist(struct perf_session *session);
/* NULL: out of memory. */
struct log_notes *log_notes__read(struct perf_session *session);
void log_notes__delete(struct log_notes *notes);
/* How many writes the recorder has missed. */
u64 log_notes__nr_lost(const struct log_notes *notes);

/* If no entry before had the text of @entry, give all writes of that text. Returns their number. */
size_t log_notes__meet(struct log_notes *notes, const struct log_entry *entry,
		       const struct noted_write **writes);
/* The write of @entry, or NULL if that is not known. */
const struct noted_write *log_notes__take(struct log_notes *notes, const struct log_entry *entry);

#endif /* __PERF_LATENCY_INPUT_NOTES_H */
