/* SPDX-License-Identifier: GPL-2.0 */
/* Sources of sync points on this machine. One thread opens and uses each. */
#ifndef __PERF_CLOCKS_SOURCE_H
#define __PERF_CLOCKS_SOURCE_H

#include <sys/types.h>
#include <clocks/sync.h>

/* The most that a stock kernel is taken to steer its clocks unseen, each way. */
#define STOCK_SLEW_PPB	1000000

/* One task or CPU of the workload, as for perf_event_open(). */
struct clock_target {
	pid_t tid;
	int cpu;
};

struct clock_source_config {
	u64 period_ns;
	/* The auxiliary clocks to take. Only the kernel's source can. */
	u16 aux_mask;
	/* Sync points are wanted wherever the workload runs, not only now and then. */
	bool follow;
	bool inherit;
	/*
	 * Make no system call that perf record does not make anyway: a seccomp filter
	 * may kill for it. That costs some accuracy, and the state of NTP.
	 */
	bool cautious;
	/* Sorted by CPU. */
	const struct clock_target *targets;
	size_t nr_targets;
};

struct clock_source {
	/* "kernel", "stock", or the ioctl that reads a PTP clock. */
	const char *name;
	/* Call sample() this often, and whenever @wake_fd (unless -1) is readable. */
	u64 interval_ns;
	int wake_fd;
	/* Points that were lost or refused since the caller last cleared this. */
	u64 nr_lost;
	/* The enum perf_clocks_counter that the latest point has a reading of; or 0. */
	u8 counter;

	/*
	 * Add the sync points up to now. @everywhere: cover every CPU, even if
	 * that disturbs it. Returns 0 or -errno.
	 */
	int (*sample)(struct clock_source *source, struct clock_sync *sync, bool everywhere);
	void (*close)(struct clock_source *source);
};

/* Each returns an ERR_PTR() on failure. */
struct clock_source *clock_source__open_kernel(const struct clock_source_config *config);
struct clock_source *clock_source__open_stock(const struct clock_source_config *config);
struct clock_source *clock_source__open_ptp(const struct clock_source_config *config, enum clk clk);

/* The best source of the system clocks. */
struct clock_source *clock_source__open(const struct clock_source_config *config);

#endif /* __PERF_CLOCKS_SOURCE_H */
