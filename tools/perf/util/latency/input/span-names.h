/* SPDX-License-Identifier: GPL-2.0 */
/* What spans are called, so that those of one kind can be counted together. */
#ifndef __PERF_LATENCY_INPUT_SPAN_NAMES_H
#define __PERF_LATENCY_INPUT_SPAN_NAMES_H

#include <regex.h>

#include "util/latency/model/span.h"

#define SPAN_NAME_MAX	4096

/*
 * Store the name of @span in @name, which has room for SPAN_NAME_MAX bytes and a NUL, and return
 * it. That is the first group of @regex, if it has one; else the name that the format gives; else
 * the span's subject or message, with numbers and ids folded. NULL if @regex does not match.
 */
const char *span__find_name(const struct span *span, const regex_t *regex, char *name);

#endif /* __PERF_LATENCY_INPUT_SPAN_NAMES_H */
