/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When cgroups were throttled by their CPU quota. The kernel has no event for that, so the
 * recorder reads cpu.stat, of cgroup v1 or v2, and stores each increase of the time throttled.
 */
#ifndef __PERF_LATENCY_RECORD_QUOTA_WATCH_H
#define __PERF_LATENCY_RECORD_QUOTA_WATCH_H

#include <stdbool.h>
#include <linux/types.h>

struct quota_watch;
struct spool;

/* "QUOTAS" */
#define PERF_EVENT_UPDATE__QUOTA	0x51554f544153ULL

/* The body of a record, in little-endian. @nr_tids ids of 32 bits follow, then the path. */
struct quota_record {
	/* The two readings, on the recorder's CLOCK_MONOTONIC_RAW. */
	s64 start_ns, end_ns;
	u64 throttled_ns, quota_ns, period_ns;
	u32 nr_tids, path_len;
};

/* NULL if there is no CPU controller, or no memory. The other functions take that too. */
struct quota_watch *quota_watch__new(void);
void quota_watch__delete(struct quota_watch *watch);
/* Call this often. It reads the groups ten times a second, or now if @ends_file. */
void quota_watch__store(struct quota_watch *watch, struct spool *spool, bool ends_file);

#endif /* __PERF_LATENCY_RECORD_QUOTA_WATCH_H */
