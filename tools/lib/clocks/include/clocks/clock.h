/* SPDX-License-Identifier: GPL-2.0 */
/* The clocks, their names, and a time with its error bound. */
#ifndef __LIBCLOCKS_CLOCK_H
#define __LIBCLOCKS_CLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <linux/perf_clocks.h>
#include <linux/types.h>

/* These numbers are in files. Those below 16 are the kernel's. */
enum clk {
	CLK_NONE	= -1,
	CLK_PERF	= PERF_CLOCK_PERF,
	CLK_REALTIME	= PERF_CLOCK_REALTIME,
	CLK_MONO	= PERF_CLOCK_MONOTONIC,
	CLK_MONO_RAW	= PERF_CLOCK_MONOTONIC_RAW,
	CLK_BOOTTIME	= PERF_CLOCK_BOOTTIME,
	CLK_TAI		= PERF_CLOCK_TAI,
	CLK_COUNTER	= PERF_CLOCK_COUNTER,
	CLK_NR_SYSTEM,
	/* CLOCK_AUX + N is CLK_AUX + N. */
	CLK_AUX		= PERF_CLOCK_AUX,
	/* As the workload sees them, if its time namespace is not the recorder's. */
	CLK_NS_MONO	= 16,
	CLK_NS_MONO_RAW,
	CLK_NS_BOOTTIME,
	/* /dev/ptpN is CLK_PTP + N. */
	CLK_PTP		= 32,
	CLK_NR		= 64,
};

#define CLK_BIT(clk)		(1ULL << (clk))
#define CLK_SYSTEM_MASK		(CLK_BIT(CLK_NR_SYSTEM) - 1)
#define CLK_AUX_MASK		((CLK_BIT(PERF_CLOCK_AUX_NR) - 1) << CLK_AUX)
#define CLK_NS_MASK		(CLK_BIT(CLK_NS_MONO) | CLK_BIT(CLK_NS_MONO_RAW) | \
				 CLK_BIT(CLK_NS_BOOTTIME))
#define CLK_PTP_MASK		(~0ULL << CLK_PTP)

/* The lowest clock of @mask above @clk, or CLK_NR. */
static inline enum clk clk__next(u64 mask, int clk)
{
	mask = clk + 1 < CLK_NR ? mask >> (clk + 1) : 0;
	return mask ? clk + 1 + __builtin_ctzll(mask) : CLK_NR;
}

#define for_each_clk(id, mask)						\
	for (enum clk id = clk__next(mask, -1); (id) < CLK_NR; (id) = clk__next(mask, id))

/* Times and bounds stay below this (146 years), so that no sum of two wraps. */
#define CLOCK_TIME_MAX		((s64)(1ULL << 62) - 1)
#define CLOCK_BOUND_UNKNOWN	UINT64_MAX

/* The truth is within @bound of @value. Nanoseconds; cycles for CLK_COUNTER. */
struct clock_time {
	s64 value;
	u64 bound;
};

enum clock_status {
	CLOCK_UNKNOWN,
	CLOCK_KNOWN,
	/* The clock showed that time more than once. */
	CLOCK_AMBIGUOUS,
	/* The clock was stepped over that time. */
	CLOCK_SKIPPED,
	/* The machine was suspended at that time. */
	CLOCK_ASLEEP,
};

#define CLOCK_MAX_ANSWERS	8

struct clock_answer {
	enum clock_status status;
	/* 1 if CLOCK_KNOWN, more if CLOCK_AMBIGUOUS, else 0. */
	int nr;
	struct clock_time time[CLOCK_MAX_ANSWERS];
};

static inline bool clock_time__in_range(s64 value)
{
	return value >= -CLOCK_TIME_MAX && value <= CLOCK_TIME_MAX;
}

static inline u64 clock_bound__add(u64 a, u64 b)
{
	return a + b < a ? CLOCK_BOUND_UNKNOWN : a + b;
}

static inline u64 clock_distance(s64 a, s64 b)
{
	return a < b ? (u64)b - a : (u64)a - b;
}

const char *clk__name(enum clk clk);
/* Also takes the spellings of perf record -k. CLK_NONE if it is none of them. */
enum clk clk__from_name(const char *name, size_t len);
enum clk clk__from_clockid(int clockid);
/* -1 if use_clockid cannot name @clk. */
int clk__to_clockid(enum clk clk);
/* The names of @mask, with ", " between them. */
const char *clk__list(u64 mask, char *buf, size_t size);

/*
 * Parse names with '+' or ',' between them; "all" is the system clocks. Only
 * clocks of @allowed are taken. Returns 0, or -1 with a message in @error.
 */
int clk__parse_list(const char *list, u64 allowed, u64 *mask, char *error, size_t size);

#endif /* __LIBCLOCKS_CLOCK_H */
