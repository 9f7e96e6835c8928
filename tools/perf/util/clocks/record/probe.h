/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the perf clock on a kernel that lets no program read it. */
#ifndef __PERF_CLOCKS_PROBE_H
#define __PERF_CLOCKS_PROBE_H

#include <clocks/clock.h>

#include "../../tsc.h"
#include "ring.h"

/* It belongs to the thread that opened it. */
struct clock_probe {
	/* Events on the raw clock, the perf clock and the raw clock again. */
	struct clock_ring rings[3];
	/* Our thread's comm file if we must do without prctl(); else -1. */
	int comm_fd;
	s64 mono_offset_ns;
	u64 best_width_ns;
};

struct clock_probe_reading {
	s64 perf_ns;
	/* CLOCK_MONOTONIC_RAW was within @error_ns of this at @perf_ns. */
	s64 raw_ns;
	u64 error_ns;
	/* If @perf_ns was computed from the TSC. */
	bool has_tsc;
	u64 cycles;
	struct perf_tsc_conversion conversion;
};

/* The counter showed @cycles when CLOCK_MONOTONIC_RAW was within @error_ns of @raw_ns. */
struct clock_probe_pair {
	u64 cycles;
	s64 raw_ns;
	u64 error_ns;
};

/* The enum perf_clocks_counter of the counter that this thread can read itself; or 0. */
u8 clock_probe__counter(const struct clock_probe *probe);
void clock_probe__read_counter(struct clock_probe_pair *pair);

/* Each returns 0 or -errno. Close also after a failure. */
int clock_probe__open(struct clock_probe *probe, bool cautious);
int clock_probe__read(struct clock_probe *probe, struct clock_probe_reading *reading);
void clock_probe__close(struct clock_probe *probe);

#endif /* __PERF_CLOCKS_PROBE_H */
