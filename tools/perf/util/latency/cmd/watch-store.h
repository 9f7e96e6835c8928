/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The directory in which perf clocks watch keeps its dumps.
 *
 * A dump is a directory that only its owner can read. It has a hidden name while it is being
 * written or removed, so one that can be seen is whole. Nothing is ever removed but the files
 * that are named here, from a dump that still has its name and its trigger.txt.
 */
#ifndef __PERF_LATENCY_CMD_WATCH_STORE_H
#define __PERF_LATENCY_CMD_WATCH_STORE_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#define DUMP_NAME_MAX		48
#define DUMP_MAX_LOGS		8
/* The first line of DUMP_TRIGGER. */
#define DUMP_SIGNATURE		"Saved by perf clocks watch.\n"

enum dump_file {
	DUMP_LOG,
	DUMP_STALLS = DUMP_LOG + DUMP_MAX_LOGS,
	DUMP_RECORDING,
	DUMP_EXPLANATION,
	DUMP_TRIGGER,
	DUMP_FILE_NR,
};

extern const char * const dump_files[DUMP_FILE_NR];

/* The caller sets the first three. */
struct dump_store {
	const char *path;
	u64 max_size;
	unsigned int max_dumps;

	int fd;
	unsigned long long last_number;
};

/* Those that return an int return 0 or a descriptor, or -1 after a message. */

/* Make the directory, lock it, and remove what a watcher that was killed has left. */
int dump_store__open(struct dump_store *store);
/* The name for the next dump. Names are in the order of their dumps. */
void dump_store__name(struct dump_store *store, char name[DUMP_NAME_MAX]);

/* Remove the oldest dumps until one of @size bytes fits, and open a hidden directory for it. */
int dump_store__begin(const struct dump_store *store, const char *name, u64 size);
/* Show that dump if it @is_whole, and else remove it. */
int dump_store__end(const struct dump_store *store, const char *name, bool is_whole);

/* Open the directory of a dump. Returns -1, with no message, if it is gone. */
int dump_store__enter(const struct dump_store *store, const char *name);
/* Give the dump at @dir_fd a file, which gets its name when @write has written all of it. */
int dump_store__write(const struct dump_store *store, int dir_fd, enum dump_file file,
		      void (*write)(const void *context, FILE *out), const void *context);

#endif /* __PERF_LATENCY_CMD_WATCH_STORE_H */
