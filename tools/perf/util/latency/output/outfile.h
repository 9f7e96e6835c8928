/* SPDX-License-Identifier: GPL-2.0 */
/* An output file that is replaced whole or not at all. */
#ifndef __PERF_LATENCY_OUTPUT_OUTFILE_H
#define __PERF_LATENCY_OUTPUT_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

/* False, with a message, if it is plain already that @path cannot be written. */
bool outfile__check(const char *path);
/* False, with a message, if @path is the file @input. "-" is standard input. */
bool outfile__spares(const char *path, const char *input);
/* Fill @path through @print, which returns 0 or -errno. Returns 0, or -1 after a message. */
int outfile__write(const char *path, int (*print)(FILE *out, void *data), void *data);

#endif /* __PERF_LATENCY_OUTPUT_OUTFILE_H */
