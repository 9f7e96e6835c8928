/* SPDX-License-Identifier: GPL-2.0 */
/* The clock options of perf record. */
#ifndef __PERF_CLOCKS_RECORD_OPTS_H
#define __PERF_CLOCKS_RECORD_OPTS_H

#include <stdbool.h>
#include <linux/types.h>
#include <clocks/clock.h>

struct option;
struct record_opts;

/* All zero is the default: sync points at a low rate, silently. */
struct clock_record_opts {
	bool off;
	/* From --clocks; 0 if not given. */
	u64 mask;
	/* From --clocks-period; 0 if not given. */
	u64 period_ns;
	/* From --clocks-generator. */
	const char *generator;
};

int clock_record_opts__parse_clocks(const struct option *opt, const char *arg, int unset);
int clock_record_opts__parse_period(const struct option *opt, const char *arg, int unset);

#define OPT_CLOCK_RECORD(opts)								\
	OPT_CALLBACK_OPTARG(0, "clocks", opts, NULL, "clock[,clock...]",		\
			    "keep sync points for these clocks (default: all)",		\
			    clock_record_opts__parse_clocks),				\
	OPT_STRING(0, "clocks-generator", &(opts)->generator, "file[@offset]",		\
		   "read the timestamp generator of a hardware trace from this file"),	\
	OPT_CALLBACK(0, "clocks-period", opts, "time",					\
		     "time between sync points (default: 10ms)",			\
		     clock_record_opts__parse_period)

/*
 * Hardware stamps a trace with the counter behind the perf clock, and decoding
 * needs all records on that clock. So leave -k to those who read the file.
 * Returns 0, or -EINVAL after a message.
 */
int clock_record_opts__defer_clockid(const struct clock_record_opts *opts,
				     struct record_opts *record_opts);

/*
 * Try the files that @opts names, before the output takes the place of an
 * earlier recording. Returns 0, or less after a message.
 */
int clock_record_opts__check(const struct clock_record_opts *opts);
/* @what is what went wrong with the device of @clk, such as "Cannot read". */
void clock_record_opts__say_ptp_error(const char *what, enum clk clk, int err);

#endif /* __PERF_CLOCKS_RECORD_OPTS_H */
