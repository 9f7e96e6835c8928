/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_ERROR_H
#define __PERF_LATENCY_INPUT_LOG_ERROR_H

#include <linux/compiler.h>
#include <linux/types.h>

#define LOG_MESSAGE_MAX	1024

/* The first failure of a reader. @line is the line being read, or 0. */
struct log_error {
	char *name;
	u64 line;
	int code;
	/* Where in @text the name and the line end. */
	size_t cause;
	char text[LOG_MESSAGE_MAX];
};

/* Record "name:line: message", unless a failure is recorded, and return -@code. */
int log_fail(struct log_error *err, int code, const char *fmt, ...) __printf(3, 4);
int log_fail_memory(struct log_error *err);

/* Append to the string in @buf, of LOG_MESSAGE_MAX bytes, escaped for a terminal. */
void log_append(char *buf, const char *fmt, ...) __printf(2, 3);

#endif /* __PERF_LATENCY_INPUT_LOG_ERROR_H */
