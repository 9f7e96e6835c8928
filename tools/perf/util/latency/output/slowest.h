/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of perf clocks slowest, on standard output. Those with a result give 0 or -ENOMEM. */
#ifndef __PERF_LATENCY_OUTPUT_SLOWEST_H
#define __PERF_LATENCY_OUTPUT_SLOWEST_H

#include "util/latency/analysis/slowest.h"
#include "text.h"

int slowest__print_text(const struct slowest *slowest);
int slowest__print_json(const struct slowest *slowest);

/* The rest is shared by those two. */

extern const struct note_text slowest_notes[NOTE_NR];

/* The sentence that begins with "because". Free it. It is not safe to print. NULL: no memory. */
char *verdict__because(const struct verdict *verdict);
/* The same for what its own thread did, such as "blocked in read (20.000 ms)". */
char *finding__headline(const struct finding *finding);
/* The same for what @cause did, with no time. */
char *cause__describe(const struct cause *cause, bool is_foreign);

#endif /* __PERF_LATENCY_OUTPUT_SLOWEST_H */
