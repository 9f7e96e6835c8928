/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writes to a log in perf.data: a subtype of PERF_RECORD_EVENT_UPDATE that an older perf
 * skips. Each record stands alone. Documentation/perf.data-file-format.txt has the layout.
 */
#ifndef __PERF_LATENCY_RECORD_LOG_NOTES_H
#define __PERF_LATENCY_RECORD_LOG_NOTES_H

#include <endian.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/types.h>

/* "LOGNOTE" */
#define PERF_EVENT_UPDATE__LOG_NOTES	0x4c4f474e4f5445ULL

/*
 * The start of the body, in little-endian. The times are the earliest and the latest of its
 * notes, on the recorder's CLOCK_MONOTONIC. @nr_lost writes since the last record have no note.
 */
struct log_notes_head {
	s64 first_ns, last_ns;
	u32 nr_notes, nr_lost;
};

/* A note has what differs from the one before it. Its first byte says what that is. */
#define LOG_NOTE_NEW_PLACE	0x01
#define LOG_NOTE_NEW_TEXT	0x02
/* The rest of that byte is the number of lines in the write, as far as it fits. */
#define LOG_NOTE_LINES_SHIFT	2
#define LOG_NOTE_MAX_LINES	63
/* Times are rounded down to this. */
#define LOG_NOTE_TICK_NS	128
#define LOG_NOTE_HASH_SIZE	6
/* So many bytes of a line go into its hash. */
#define LOG_NOTE_HASHED		4000

/**
 * struct log_note - one write to a log
 * @hash: of its first line
 * @offset: where in the file it went
 * @tick: when it began
 * @nr_ticks: how long it took
 * @tid: the thread, as samples number it; 0 if they cannot
 * @file: the number of the file; a log that is rotated or truncated gets a new one
 * @size: its bytes
 * @nr_lines: its lines that are not blank
 */
struct log_note {
	s64 hash, offset, tick;
	u32 nr_ticks, tid, file, size;
	u8 nr_lines;
};

/* The length of the first line of @text, without the blanks at its end. */
static inline size_t log_note__line_length(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size) ?: text + size;

	while (end > text && (u8)end[-1] <= ' ')
		end--;
	return end - text;
}

static inline s64 log_note__hash(const char *text, size_t size)
{
	size_t length = log_note__line_length(text, min_t(size_t, size, LOG_NOTE_HASHED));
	u64 hash = length;

	for (size_t at = 0; at < length; at += sizeof(hash)) {
		u64 word = 0;

		if (length - at >= sizeof(word))
			memcpy(&word, text + at, sizeof(word));
		else
			memcpy(&word, text + at, length - at);
		hash = (hash ^ le64toh(word)) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash & ((1ULL << 8 * LOG_NOTE_HASH_SIZE) - 1);
}

static inline u8 log_note__count_lines(const char *text, size_t size)
{
	const char *end = text + size;
	u8 nr = 0;

	while (text && nr < LOG_NOTE_MAX_LINES) {
		nr += !!log_note__line_length(text, end - text);
		text = memchr(text, '\n', end - text);
		if (text)
			text++;
	}
	return nr;
}

#endif /* __PERF_LATENCY_RECORD_LOG_NOTES_H */
