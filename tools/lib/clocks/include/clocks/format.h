/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Clock records in perf.data: a subtype of PERF_RECORD_EVENT_UPDATE, which an
 * older perf skips and perf inject keeps. The layout is in
 * Documentation/perf.data-file-format.txt.
 */
#ifndef __LIBCLOCKS_FORMAT_H
#define __LIBCLOCKS_FORMAT_H

#include <clocks/meta.h>
#include <clocks/model.h>

/* "CLOCKS" */
#define PERF_EVENT_UPDATE__CLOCKS	0x434c4f434b53ULL
#define CLOCK_FORMAT_VERSION		1

/* Where the part that is ours starts: after the header, the subtype and the ID. */
#define CLOCK_RECORD_BODY		24

struct clock_writer {
	/* Takes one whole record. Returns 0, or less on error. */
	int (*write)(void *context, void *record, size_t size);
	void *context;
	/* The ID of any event in the file. */
	u64 event_id;
};

/* @text is whole lines of metadata. These return 0, or the error of @writer. */
int clock_format__write_text(const struct clock_writer *writer, const char *text, size_t size);
/* Write the knots that have changed since they were last written. */
int clock_format__write_model(const struct clock_writer *writer, struct clock_model *model);
/*
 * The next write goes to a new file, and repeats the knots. Its samples can be
 * from before the last file ended, but not from before that one began. So older
 * knots are dropped, unless @keep_all is set.
 */
void clock_format__start_file(struct clock_model *model, bool keep_all);

enum clock_format_result {
	CLOCK_FORMAT_OK,
	CLOCK_FORMAT_DAMAGED,
	CLOCK_FORMAT_TOO_NEW,
	CLOCK_FORMAT_NO_MEMORY,
};

/* Read the @size bytes from CLOCK_RECORD_BODY on. Spans that are lost become gaps. */
enum clock_format_result clock_format__read(const void *body, size_t size,
					    struct clock_model *model, struct clock_meta *meta);

#endif /* __LIBCLOCKS_FORMAT_H */
