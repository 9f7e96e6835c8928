/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine says about its clocks. */
#ifndef __PERF_CLOCKS_HOST_H
#define __PERF_CLOCKS_HOST_H

#include <stdio.h>
#include <time.h>
#include <sys/types.h>
#include <linux/time64.h>
#include <clocks/clock.h>

#if defined(__x86_64__) || defined(__i386__)
#define CLOCK_HOST_IS_X86	true
#else
#define CLOCK_HOST_IS_X86	false
#endif

/* Below /sys. */
#define SYNC_PMU_DIR	"bus/event_source/devices/clock_sync/"

#ifdef __aarch64__
#define CLOCK_HOST_IS_ARM64	true
#else
#define CLOCK_HOST_IS_ARM64	false
#endif

struct clock_meta;
struct perf_event_attr;
struct timex;

static inline s64 clock_host__now(clockid_t clockid)
{
	struct timespec now = { };

	clock_gettime(clockid, &now);
	return now.tv_sec * (s64)NSEC_PER_SEC + now.tv_nsec;
}

/* The type of the clock_sync PMU, or -1 if the kernel lacks PERF_SAMPLE_CLOCKS as we know it. */
int clock_host__sync_pmu(void);
/* The clocks that this process can have in samples right now. */
u16 clock_host__sample_mask(void);
/* Likewise for the auxiliary clocks, enabled or not. */
u16 clock_host__aux_mask(void);
/* The reason, if that mask is 0. */
const char *clock_host__why_no_aux(void);
/* perf_event_open(), for an event that is none of the recording's. */
int clock_host__open_event(struct perf_event_attr *attr, pid_t tid, int cpu);
/* Open a clock_sync event. Returns the descriptor, or -errno. */
int clock_host__open_sync(pid_t tid, int cpu, u16 mask, u64 period_ns, bool inherit);

/* The offsets of the time namespace of @pid (0: ours). False if unknown. */
bool clock_host__time_namespace(pid_t pid, s64 *mono_ns, s64 *boot_ns);
/* Fill in the host name, the boot ID and our time namespace. */
void clock_host__describe(struct clock_meta *meta);
/* Add how far realtime can be from UTC to @meta, if that has changed by much. */
void clock_host__note_ntp(struct clock_meta *meta, s64 since_raw_ns);
/* The offset that the kernel's PLL has still to work off. */
u64 clock_host__pll_offset_ns(const struct timex *timex);

/* Is this process under a seccomp filter? True if there is no telling. */
bool clock_host__is_filtered(void);
/* Does the host promise that kvm-clock is the same on all CPUs? @maps is /proc/self/maps. */
bool clock_host__kvm_clock_is_stable(FILE *maps);

#endif /* __PERF_CLOCKS_HOST_H */
