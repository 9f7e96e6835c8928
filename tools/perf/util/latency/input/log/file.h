/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_FILE_H
#define __PERF_LATENCY_INPUT_LOG_FILE_H

/* The bytes of a file, unpacked if it is gzip and perf has zlib. */

#include "error.h"

struct log_file;

/* Take over @fd. Return NULL, and leave it open, if there is no memory. */
struct log_file *log_file__open(int fd);
/* Return how many bytes were read: @size, except at the end. Or record a failure. */
int log_file__read(struct log_file *file, char *data, int size, struct log_error *err);
void log_file__close(struct log_file *file);

#endif /* __PERF_LATENCY_INPUT_LOG_FILE_H */
