// SPDX-License-Identifier: GPL-2.0
/*
 * Where the kernel publishes the perf clock as a function of the TSC, read the
 * TSC. Elsewhere give our thread the name that it has already. Three events
 * then stamp that record in a row: on the raw clock, on the perf clock, and on
 * the raw clock again.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <asm/barrier.h>
#include <linux/kernel.h>

#include "host.h"
#include "probe.h"

#define MAX_TRIES	16

enum { RAW_A, PERF, RAW_B };

static int open_ring(struct clock_probe *probe, int which)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= PERF_SAMPLE_TIME,
		.comm		= 1,
		.sample_id_all	= 1,
		.use_clockid	= which != PERF,
		.clockid	= which != PERF ? CLOCK_MONOTONIC_RAW : 0,
	};

	return clock_ring__open(&probe->rings[which], clock_host__open_event(&attr, 0, -1), 1);
}

int clock_probe__open(struct clock_probe *probe, bool cautious)
{
	s64 boot_offset_ns;
	int err = 0;

	*probe = (struct clock_probe) { .comm_fd = -1, .best_width_ns = CLOCK_TIME_MAX };
	if (cautious) {
		probe->comm_fd = open("/proc/thread-self/comm", O_RDWR | O_CLOEXEC);
		if (probe->comm_fd < 0)
			return -errno;
	}
	clock_host__time_namespace(0, &probe->mono_offset_ns, &boot_offset_ns);

	/* The kernel goes through a task's events in order, so PERF is in the middle. */
	for (int which = RAW_A; which <= RAW_B && !err; which++)
		err = open_ring(probe, which);
	return err;
}

void clock_probe__close(struct clock_probe *probe)
{
	for (int which = RAW_A; which <= RAW_B; which++)
		clock_ring__close(&probe->rings[which]);
	if (probe->comm_fd >= 0)
		close(probe->comm_fd);
}

u8 clock_probe__counter(const struct clock_probe *probe)
{
	int mode = PR_TSC_ENABLE;

	if (probe->comm_fd >= 0)
		return 0;

	prctl(PR_GET_TSC, &mode);
	if (mode != PR_TSC_ENABLE)
		return 0;
	return CLOCK_HOST_IS_X86 ? PERF_CLOCKS_COUNTER_X86_TSC :
	       CLOCK_HOST_IS_ARM64 ? PERF_CLOCKS_COUNTER_ARM_ARCH : 0;
}

/* A read of the counter may run ahead of earlier instructions, and behind later ones. */
static void counter_barrier(void)
{
#if CLOCK_HOST_IS_ARM64
	asm volatile("isb" : : : "memory");
#else
	/* On x86 this is LFENCE. */
	rmb();
#endif
}

static u64 try_counter(s64 *first_ns, s64 *last_ns)
{
	u64 cycles;

	*first_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	counter_barrier();
	cycles = rdtsc();
	counter_barrier();
	*last_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	return cycles;
}

void clock_probe__read_counter(struct clock_probe_pair *pair)
{
	pair->error_ns = UINT64_MAX;
	for (int try = 0; try < 3; try++) {
		s64 first_ns, last_ns;
		u64 cycles = try_counter(&first_ns, &last_ns);
		u64 half_ns = clock_distance(first_ns, last_ns) / 2;

		if (half_ns + 2 >= pair->error_ns)
			continue;
		*pair = (struct clock_probe_pair) { cycles, first_ns + half_ns, half_ns + 2 };
	}
}

static bool can_use_tsc(struct clock_probe *probe, struct perf_tsc_conversion *conversion)
{
	return clock_probe__counter(probe) == PERF_CLOCKS_COUNTER_X86_TSC &&
	       !perf_read_tsc_conversion(probe->rings[PERF].page, conversion);
}

static void try_tsc(struct clock_probe_reading *reading, s64 *first_ns, s64 *last_ns)
{
	reading->cycles = try_counter(first_ns, last_ns);
	reading->perf_ns = tsc_to_perf_time(reading->cycles, &reading->conversion);
}

static int try_stamps(struct clock_probe *probe, struct clock_probe_reading *reading,
		      s64 *first_ns, s64 *last_ns)
{
	s64 stamp[3] = { -1, -1, -1 }, first, last;
	union clock_ring_record record;
	int fd = probe->comm_fd, len;
	char name[20] = "";

	/* The file has a newline after the name. */
	if (fd < 0)
		len = prctl(PR_GET_NAME, name);
	else
		len = lseek(fd, 0, SEEK_SET) ? -1 : read(fd, name, sizeof(name)) - 1;

	*first_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	if (len < 0 || (fd < 0 ? prctl(PR_SET_NAME, name) : write(fd, name, len)) < 0)
		return -errno;
	*last_ns = clock_host__now(CLOCK_MONOTONIC_RAW);

	for (int which = RAW_A; which <= RAW_B; which++) {
		while (clock_ring__read(&probe->rings[which], &record)) {
			if (record.header.type == PERF_RECORD_COMM)
				stamp[which] = record.word[record.header.size / sizeof(u64) - 1];
		}
		if (stamp[which] < 0)
			return -ENODATA;
	}

	/* The two raw stamps bracket the perf clock, if they lie within the system call. */
	first = min(stamp[RAW_A], stamp[RAW_B]) + probe->mono_offset_ns;
	last = max(stamp[RAW_A], stamp[RAW_B]) + probe->mono_offset_ns;
	if (first >= *first_ns && last <= *last_ns) {
		*first_ns = first;
		*last_ns = last;
	}
	reading->perf_ns = stamp[PERF];
	return 0;
}

int clock_probe__read(struct clock_probe *probe, struct clock_probe_reading *reading)
{
	struct clock_probe_reading next = { };
	u64 width_ns = CLOCK_TIME_MAX;

	next.has_tsc = can_use_tsc(probe, &next.conversion);

	/* The first try warms the caches. Stop once a bracket is about as good as they get. */
	for (int try = 0; try < MAX_TRIES; try++) {
		s64 first_ns = 0, last_ns = 0;
		int err = 0;

		if (next.has_tsc)
			try_tsc(&next, &first_ns, &last_ns);
		else
			err = try_stamps(probe, &next, &first_ns, &last_ns);
		if (err)
			return err;

		if (clock_distance(first_ns, last_ns) < width_ns) {
			width_ns = clock_distance(first_ns, last_ns);
			*reading = next;
			reading->raw_ns = first_ns + (last_ns - first_ns) / 2;
			reading->error_ns = width_ns / 2 + 2;
		}
		if (try && probe->best_width_ns != CLOCK_TIME_MAX &&
		    width_ns <= probe->best_width_ns * 3 / 2)
			break;
	}

	/* Slowly expect less, in case the machine has become slower for good. */
	probe->best_width_ns = min(width_ns, probe->best_width_ns + probe->best_width_ns / 16 + 1);
	return 0;
}
