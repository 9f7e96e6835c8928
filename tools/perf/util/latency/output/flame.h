/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of perf clocks profile. */
#ifndef __PERF_LATENCY_OUTPUT_FLAME_H
#define __PERF_LATENCY_OUTPUT_FLAME_H

#include <stdio.h>

#include "util/latency/analysis/selection.h"

/* Names are cut to fit this. Pyroscope refuses a label that is longer. */
#define FLAME_NAME_MAX	2048

/* For outfile__write(), with a struct selection. Each returns 0 or -errno. */
int selection__write_folded(FILE *out, void *selection);
int selection__write_html(FILE *out, void *selection);
int selection__write_pprof(FILE *out, void *selection);

/*
 * Call @take with a sentence that says what @selection holds, and then with one for each thing
 * that limits it. They are safe to print.
 */
void selection__describe(const struct selection *selection,
			 void (*take)(void *context, const char *sentence), void *context);

#endif /* __PERF_LATENCY_OUTPUT_FLAME_H */
