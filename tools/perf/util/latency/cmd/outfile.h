/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An output file that is replaced whole or not at all, and that nobody may read who
 * could not read all of its inputs.
 */
#ifndef __PERF_LATENCY_CMD_OUTFILE_H
#define __PERF_LATENCY_CMD_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

struct outfile;

/* Returns NULL, after a message, if it is already clear that @path cannot be written. */
struct outfile *outfile__new(const char *path);
/*
 * Name a file that the output is made from; "-" is standard input. The string has to last.
 * Returns false, after a message, if that file is the output.
 */
bool outfile__add_input(struct outfile *outfile, const char *input);
/* Fill the file through @print, which returns 0 or -errno. Returns 0, or -1 after a message. */
int outfile__write(struct outfile *outfile, int (*print)(FILE *out, void *data), void *data);
/* Takes NULL. */
void outfile__delete(struct outfile *outfile);

#endif /* __PERF_LATENCY_CMD_OUTFILE_H */
