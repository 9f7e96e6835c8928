/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines that are added to a log from now on, whole and each of them once.
 *
 * The file need not exist yet. If another takes its name, both are read, since the writer goes
 * on with the old one until it is told to reopen. If it is truncated, the lines that were not
 * read in time are taken from the copy at PATH.1, if that is one.
 */
#ifndef __PERF_LATENCY_INPUT_LOG_FOLLOW_H
#define __PERF_LATENCY_INPUT_LOG_FOLLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct log_follower;

/**
 * struct log_block - lines of one file
 * @text: they, each with its newline. It lasts until the next call on the follower.
 * @len: their length
 * @offset: where the file has them
 * @inode: that of the file
 * @nr_skipped: so many bytes before them were passed over: lines that were too long, or more
 *	than could be read in time
 */
struct log_block {
	const char *text;
	size_t len;
	u64 offset, inode, nr_skipped;
};

/* @path must outlive it; "-" is standard input. NULL: out of memory. */
struct log_follower *log_follower__new(const char *path);
void log_follower__delete(struct log_follower *follower);

/*
 * Look what file the path names now. At the first call, what that has already is left out.
 * Returns 0, or -errno if there is none that can be read; -EINVAL for a directory or a device.
 */
int log_follower__check(struct log_follower *follower);
/* Fill @block and return true, or return false if there is no new line. This never blocks. */
bool log_follower__next(struct log_follower *follower, struct log_block *block);
/* Like that, for the first line of the file; or else for some of the last that were left out. */
bool log_follower__peek(struct log_follower *follower, bool first, struct log_block *block);
/* A descriptor to poll if the log is a pipe, which would fill up otherwise; else -1. */
int log_follower__pipe(const struct log_follower *follower);

#endif /* __PERF_LATENCY_INPUT_LOG_FOLLOW_H */
