/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many records waits.bpf.c may make. Each budget has a rate and a reserve. While the reserve
 * lasts, nothing is left out. After that, the time between a thread's records grows with the
 * square of the debt, until the records come at the budget's rate.
 */
#ifndef __PERF_BPF_SKEL_WAITS_BUDGET_H
#define __PERF_BPF_SKEL_WAITS_BUDGET_H

#define US	1000ULL
#define MS	(1000 * US)
#define SECOND	(1000 * MS)

#define MAX_DEBT_NS	(10 * SECOND)

/* Busy threads have a budget of their own, so that they take nothing from quiet ones. */
enum budget { BUDGET_NONE, BUDGET_QUIET, BUDGET_BUSY, BUDGET_LONG, BUDGET_WRITES, BUDGET_NR };

static const struct {
	__u64 per_cpu_second, reserve_ns;
} budgets[BUDGET_NR] = {
	[BUDGET_QUIET]	= { 600, 10 * SECOND },
	[BUDGET_BUSY]	= { 300, SECOND },
	[BUDGET_LONG]	= { 1000, 10 * SECOND },
	[BUDGET_WRITES]	= { 500, 10 * SECOND },
};

const volatile __u32 nr_online_cpus = 1;

/* When each budget will have earned what was spent. An update that is lost does no harm. */
__u64 paid_at_ns[BUDGET_NR];

/* The time of a thread that one record stands for: 0 with no debt, 10 ms with one of 50 ms. */
static __always_inline __u64 period_ns(enum budget budget, __u64 now_ns)
{
	__s64 debt_ns = paid_at_ns[budget] - now_ns - budgets[budget].reserve_ns;
	__u64 debt_us = (__u64)debt_ns / US;

	return debt_ns > 0 ? debt_us * debt_us / 250000 : 0;
}

/* Let @due_ns run ahead of the clock by @cost_ns more, but by no more than @limit_ns. */
static __always_inline void run_ahead(__u64 *due_ns, __u64 now_ns, __u64 cost_ns, __u64 limit_ns)
{
	__u64 last_ns = *due_ns;
	__u64 ahead_ns = (last_ns > now_ns ? last_ns - now_ns : 0) + cost_ns;

	*due_ns = now_ns + (ahead_ns < limit_ns ? ahead_ns : limit_ns);
}

static __always_inline void spend(enum budget budget, __u64 now_ns)
{
	run_ahead(&paid_at_ns[budget], now_ns,
		  SECOND / (budgets[budget].per_cpu_second * nr_online_cpus),
		  budgets[budget].reserve_ns + MAX_DEBT_NS);
}

#endif /* __PERF_BPF_SKEL_WAITS_BUDGET_H */
