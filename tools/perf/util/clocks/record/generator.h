/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the timestamp generator of a hardware trace, which no kernel interface does. */
#ifndef __PERF_CLOCKS_GENERATOR_H
#define __PERF_CLOCKS_GENERATOR_H

struct clock_generator;
struct clock_pair;

/*
 * "FILE" gives the count as text each time it is opened and read. "FILE@OFFSET"
 * is mapped, and has the low and the high 32 bits there. NULL after a message.
 */
struct clock_generator *clock_generator__open(const char *spec);
/* A reading between two of CLOCK_MONOTONIC_RAW. Returns 0, or -1 after a message. */
int clock_generator__read(struct clock_generator *generator, struct clock_pair *pair);
/* Takes NULL. */
void clock_generator__close(struct clock_generator *generator);

#endif /* __PERF_CLOCKS_GENERATOR_H */
