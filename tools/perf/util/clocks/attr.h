/* SPDX-License-Identifier: GPL-2.0 */
/* PERF_SAMPLE_CLOCKS in the attributes of events. */
#ifndef __PERF_CLOCKS_ATTR_H
#define __PERF_CLOCKS_ATTR_H

#include <clocks/clock.h>

struct evsel;
struct perf_event_attr;
struct record_opts;

/* As attr.clockid: the times of the event's samples are made up, only to keep them in order. */
#define CLOCKID_PLACEHOLDER	(-2)

/* The value of a "clocks=" term. Returns the mask, or 0 and an allocated *@error if given. */
u16 clock_attr__parse_term(const char *list, char **error);
/* Ask for the clocks that the term and -k want in the samples, if this kernel has them. */
void clock_attr__config(struct evsel *evsel, const struct record_opts *opts);

/* The clock of the time in samples; CLK_NONE if it has no name here. */
enum clk clock_attr__time_clock(const struct perf_event_attr *attr);
/* @attr without what an older perf would warn of. */
struct perf_event_attr clock_attr__scrubbed(const struct perf_event_attr *attr);
void clock_attr__print_mask(char *buf, size_t size, u64 mask);

#endif /* __PERF_CLOCKS_ATTR_H */
