/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_LOG_ESCAPE_H
#define __PERF_LATENCY_INPUT_LOG_ESCAPE_H

#include <stddef.h>

/* As log_print_text(), into @size bytes at @buf. What does not fit is dropped. */
void log_escape(char *buf, size_t size, const char *text);

#endif /* __PERF_LATENCY_INPUT_LOG_ESCAPE_H */
