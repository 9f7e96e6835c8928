// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <clocks/meta.h>

#include "host.h"

/* The kernel adds this to maxerror each second, and slews by as much for adjtime(). */
#define NTP_STEP_US		500
/* In struct pvclock_vcpu_time_info, which is followed by zeroes. */
#define PVCLOCK_FLAGS		29
#define PVCLOCK_SIZE		32
#define PVCLOCK_STABLE		1

int clock_host__sync_pmu(void)
{
	int type, bit;

	/* On another kernel the same bit may mean something else. */
	if (sysfs__read_int(SYNC_PMU_DIR "caps/sample_bit", &bit) ||
	    bit != __builtin_ctzll(PERF_SAMPLE_CLOCKS) ||
	    sysfs__read_int(SYNC_PMU_DIR "type", &type))
		return -1;
	return type;
}

int clock_host__open_event(struct perf_event_attr *attr, pid_t tid, int cpu)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	fd = syscall(__NR_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int clock_host__open_sync(pid_t tid, int cpu, u16 mask, u64 period_ns, bool inherit)
{
	int type = clock_host__sync_pmu();
	struct perf_event_attr attr = {
		.type		= type,
		.sample_type	= PERF_SAMPLE_CPU | PERF_SAMPLE_CLOCKS,
		.sample_clocks	= mask,
		.sample_period	= period_ns,
		.inherit	= inherit,
	};

	return type < 0 ? -ENOENT : clock_host__open_event(&attr, tid, cpu);
}

u16 clock_host__sample_mask(void)
{
	static int mask = -1;
	int fd;

	if (mask >= 0)
		return mask;

	mask = CLK_SYSTEM_MASK;
	fd = clock_host__open_sync(0, -1, mask, 0, false);
	if (fd == -EACCES) {
		mask &= ~CLK_BIT(CLK_COUNTER);
		fd = clock_host__open_sync(0, -1, mask, 0, false);
	}

	if (fd < 0)
		mask = 0;
	else
		close(fd);
	return mask;
}

u16 clock_host__aux_mask(void)
{
	unsigned long long clocks;

	if (!clock_host__sample_mask() || sysfs__read_xll(SYNC_PMU_DIR "caps/clocks", &clocks))
		return 0;
	return clocks & CLK_AUX_MASK;
}

const char *clock_host__why_no_aux(void)
{
	/* A stock kernel may have the clocks, but tells nobody when they change. */
	if (clock_host__sync_pmu() < 0)
		return "this kernel lacks PERF_SAMPLE_CLOCKS, which reports their breaks";
	if (!clock_host__sample_mask())
		return "the kernel refuses to sample the clocks here";
	return "this kernel lacks CONFIG_POSIX_AUX_CLOCKS";
}

bool clock_host__time_namespace(pid_t pid, s64 *mono_ns, s64 *boot_ns)
{
	char path[48] = "/proc/self/timens_offsets";
	s64 mono[2], boot[2];
	bool known;
	FILE *fp;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/timens_offsets", pid);
	fp = fopen(path, "re");
	if (!fp)
		return false;

	known = fscanf(fp, "%*s %" SCNd64 " %" SCNd64 " %*s %" SCNd64 " %" SCNd64,
		       &mono[0], &mono[1], &boot[0], &boot[1]) == 4;
	fclose(fp);
	if (known) {
		*mono_ns = mono[0] * (s64)NSEC_PER_SEC + mono[1];
		*boot_ns = boot[0] * (s64)NSEC_PER_SEC + boot[1];
	}
	return known;
}

/* The C library takes the zone from TZ, or else from a link into tzdata. */
static void describe_zone(struct clock_meta *meta)
{
	static const char folder[] = "zoneinfo/";
	const char *name = getenv("TZ"), *inside;
	char link[PATH_MAX] = "";

	if (!name && readlink("/etc/localtime", link, sizeof(link) - 1) < 0)
		return;
	inside = strstr(name ?: link, folder);
	name = inside ? inside + strlen(folder) : name ? name + (*name == ':') : "";
	if (*name != '/')
		scnprintf(meta->zone_name, sizeof(meta->zone_name), "%s", name);
}

void clock_host__describe(struct clock_meta *meta)
{
	FILE *fp = fopen("/proc/sys/kernel/random/boot_id", "re");

	if (fp) {
		if (fscanf(fp, "%39s", meta->boot_id) != 1)
			meta->boot_id[0] = '\0';
		fclose(fp);
	}
	gethostname(meta->hostname, sizeof(meta->hostname) - 1);
	describe_zone(meta);
	meta->ntp_vetted = true;
	clock_host__time_namespace(0, &meta->mono_offset_ns, &meta->boot_offset_ns);
}

u64 clock_host__pll_offset_ns(const struct timex *timex)
{
	return (u64)labs(timex->offset) * (timex->status & STA_NANO ? 1 : NSEC_PER_USEC);
}

/*
 * chrony and ntpd set maxerror to a bound, and esterror to less. systemd-timesyncd
 * sets both to 0, and phc2sys sets maxerror to 0 each second, whatever the error
 * is. All that maxerror holds then is what the kernel has added since.
 */
static bool is_measured(const struct timex *timex)
{
	return timex->maxerror % NTP_STEP_US ||
	       (timex->maxerror > 2 * NTP_STEP_US && timex->esterror > 0 &&
		timex->esterror < timex->maxerror);
}

/* How far realtime is from UTC at most: the daemon's bound, and what is still to be slewed. */
static s64 utc_error_ns(const struct timex *timex)
{
	struct timex slew = { .modes = ADJ_OFFSET_SS_READ };
	u64 error_us;

	if (!is_measured(timex) || adjtimex(&slew) < 0)
		return NTP_NO_BOUND_NS;

	/* The kernel updates all three figures only at whole seconds. */
	error_us = timex->maxerror + NTP_STEP_US + 1;
	if (slew.offset)
		error_us += labs(slew.offset) + NTP_STEP_US;
	return error_us * NSEC_PER_USEC + clock_host__pll_offset_ns(timex) * 4 / 3;
}

/* An entry holds from the previous look on. It has room for the error to grow, so few do. */
void clock_host__note_ntp(struct clock_meta *meta, s64 since_raw_ns)
{
	const struct clock_ntp_state *last = meta->nr_ntp ? &meta->ntp[meta->nr_ntp - 1] : NULL;
	struct clock_ntp_state state = { since_raw_ns, NTP_NO_BOUND_NS, false };
	struct timex timex = { };

	if (adjtimex(&timex) >= 0) {
		state.max_error_ns = min_t(s64, utc_error_ns(&timex), NTP_NO_BOUND_NS);
		state.synchronised = !(timex.status & STA_UNSYNC);
	}

	if (last && last->synchronised == state.synchronised &&
	    state.max_error_ns <= last->max_error_ns && state.max_error_ns > last->max_error_ns / 2)
		return;

	/* An improvement holds only from now on. */
	if (last && state.max_error_ns < last->max_error_ns)
		state.raw_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	state.max_error_ns += state.max_error_ns / 4;
	clock_meta__add_ntp(meta, &state);
}

bool clock_host__is_filtered(void)
{
	char *status;
	size_t size;
	bool filtered;

	if (filename__read_str("/proc/self/status", &status, &size))
		return true;

	filtered = strstr(status, "\nSeccomp:") && !strstr(status, "\nSeccomp:\t0");
	free(status);
	return filtered;
}

/* Only the page that the kernel maps for the vDSO shows the host's flag. */
bool clock_host__kvm_clock_is_stable(FILE *maps)
{
	const char *page = NULL;
	char line[256];

	while (fgets(line, sizeof(line), maps)) {
		uintptr_t start = strtoul(line, NULL, 16);

		/* Linux 6.13 moved it from the second page of the one to the first of the other. */
		if (strstr(line, " [vvar]\n") && !page)
			page = (const char *)start + sysconf(_SC_PAGESIZE);
		else if (strstr(line, " [vvar_vclock]\n"))
			page = (const char *)start;
	}

	/* The page can be missing. A system call then gives EFAULT, where we would get SIGBUS. */
	return page && (!access(page + PVCLOCK_SIZE, F_OK) || errno != EFAULT) &&
	       page[PVCLOCK_FLAGS] & PVCLOCK_STABLE;
}
