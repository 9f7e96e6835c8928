/* SPDX-License-Identifier: GPL-2.0 */
/* Packs markers into blocks, and keeps count of those that are stored and those that are lost. */
#ifndef __PERF_LATENCY_RECORD_MARKER_WRITER_H
#define __PERF_LATENCY_RECORD_MARKER_WRITER_H

#include "marker-block.h"

struct marker_writer;
struct spool;

/* Release it with free(). */
struct marker_writer *marker_writer__new(struct spool *spool);

/* Start a block. Returns false if the spool is full. */
bool marker_writer__start(struct marker_writer *writer);
/* A block holds a chunk's worth. Returns false if @name has a NUL or @kind is not valid. */
bool marker_writer__add(struct marker_writer *writer, u64 stamp, unsigned int kind,
			const char *name, size_t len);
/* The version and the size of @block are filled in. */
void marker_writer__finish(struct marker_writer *writer, const struct marker_block *block);
/* The markers in this file so far. */
u64 marker_writer__count(const struct marker_writer *writer);

void marker_writer__add_losses(struct marker_writer *writer, u64 nr_dropped, unsigned int flags);
/* Store the losses that the file does not have yet. */
void marker_writer__store_losses(struct marker_writer *writer);
/* Print the totals of this file, and count from zero for the next. */
void marker_writer__end_file(struct marker_writer *writer);

#endif /* __PERF_LATENCY_RECORD_MARKER_WRITER_H */
