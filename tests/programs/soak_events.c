// SPDX-License-Identifier: GPL-2.0
/*
 * soak_events SEED [breakpoints]
 *
 * Open events with random attrs, and use them at random, until it is killed.
 * Workers do that; they are killed at random too, and replaced. One of them
 * that ends by itself has found a fault. On SIGTERM, print what was done.
 */
#define _GNU_SOURCE
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <linux/hw_breakpoint.h>

#include "clocks_util.h"

#define NR_WORKERS	3
#define NR_SLOTS	12
#define VM_CPUS		3
#define PICK(array)	((array)[below(sizeof(array) / sizeof(*(array)))])

struct slot {
	struct ring ring;
	struct perf_event_attr attr;
};

static struct {
	long opened, refused, ioctls, samples, breakpoints, aux_breaks, lost, killed;
	pid_t workers[NR_WORKERS];
} *shared;

static struct slot slots[NR_SLOTS];
static long sync_type, getppid_id, switch_id, known_clocks, watched;
static bool with_breakpoints;

static void count(long *counter, long more)
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

static long below(long limit)
{
	return random() % limit;
}

static bool one_in(int times)
{
	return !below(times);
}

static void choose_source(struct perf_event_attr *attr)
{
	static const uint64_t extras[] = {
		PERF_SAMPLE_IP, PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_RAW, PERF_SAMPLE_READ,
		PERF_SAMPLE_ADDR, PERF_SAMPLE_WEIGHT, PERF_SAMPLE_STACK_USER,
		PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_INTR, PERF_SAMPLE_CPU, PERF_SAMPLE_PERIOD,
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_PHYS_ADDR, PERF_SAMPLE_CODE_PAGE_SIZE,
	};

	switch (below(7 + with_breakpoints)) {
	case 0:
		*attr = clocks_attr(PERF_TYPE_SOFTWARE, below(2), 5000000 + below(20000000));
		break;
	case 1:
		*attr = clocks_attr(PERF_TYPE_SOFTWARE, 2 + below(3), 1 + below(4));
		break;
	case 2:
		*attr = clocks_attr(PERF_TYPE_TRACEPOINT, below(2) ? getppid_id : switch_id, 1);
		break;
	case 3:
		*attr = clocks_attr(sync_type, PERF_CLOCK_SYNC_MARKERS, 0);
		attr->sample_type |= PERF_SAMPLE_RAW;
		return;
	case 7:
		*attr = clocks_attr(PERF_TYPE_BREAKPOINT, 0, 1);
		attr->bp_type = HW_BREAKPOINT_W;
		attr->bp_addr = (uintptr_t)&watched;
		attr->bp_len = sizeof(watched);
		break;
	default:
		*attr = clocks_attr(sync_type, one_in(30) ? below(4) : 0,
				    below(3) * below(50000000));
		if (!one_in(30))
			return;
	}

	while (!one_in(3))
		attr->sample_type |= PICK(extras);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = 8 * below(4) * below(70);
	/* The low bits name registers on every architecture. */
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		attr->sample_regs_user = 1 + below(255);
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		attr->sample_regs_intr = 1 + below(255);
	attr->sample_id_all = one_in(2);
}

static void close_slot(struct slot *slot)
{
	if (slot->ring.page)
		munmap(slot->ring.page, slot->ring.size + getpagesize());
	if (slot->ring.fd > 0)
		close(slot->ring.fd);
	slot->ring = (struct ring) { };
}

static void open_slot(struct slot *slot)
{
	static const int clockids[] = {
		CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_TAI,
	};
	struct perf_event_attr *attr = &slot->attr;
	pid_t pid = one_in(2) ? 0 : one_in(2) ? -1 : PICK(shared->workers);
	int fd, cpu = pid < 0 || one_in(2) ? below(VM_CPUS) : -1;

	close_slot(slot);
	choose_source(attr);
	attr->sample_clocks = one_in(30) ? random() : 1 + below((1 << PERF_CLOCK_MAX) - 1);
	if (one_in(3))
		attr->sample_clocks |= random() & known_clocks;
	attr->exclude_kernel = one_in(3);
	attr->disabled = one_in(4);
	attr->inherit = one_in(3);
	attr->pinned = one_in(8);
	attr->write_backward = one_in(10);
	attr->wakeup_events = below(3);
	attr->use_clockid = one_in(3);
	attr->clockid = attr->use_clockid ? PICK(clockids) : 0;
	attr->precise_ip = one_in(10);

	fd = open_event(attr, pid, cpu, one_in(6) ? PICK(slots).ring.fd ?: -1 : -1);
	count(fd < 0 ? &shared->refused : &shared->opened, 1);
	/* Small rings fill up. */
	if (fd >= 0 && (one_in(6) || ring_map(&slot->ring, fd, 1 << below(3))))
		slot->ring = (struct ring) { .fd = fd };
}

static void poke_slot(struct slot *slot)
{
	uint32_t marker[80] = { below(PERF_MARKER_SIZE_MAX + 20) };
	uint64_t period = 5000000 + below(50000000);
	const struct {
		unsigned long request, argument;
	} calls[] = {
		{ PERF_EVENT_IOC_ENABLE, below(2) },
		{ PERF_EVENT_IOC_ENABLE, 0 },
		{ PERF_EVENT_IOC_DISABLE, below(2) },
		{ PERF_EVENT_IOC_RESET, below(2) },
		{ PERF_EVENT_IOC_REFRESH, below(5) },
		{ PERF_EVENT_IOC_PERIOD, (unsigned long)&period },
		{ PERF_EVENT_IOC_PAUSE_OUTPUT, one_in(4) },
		{ PERF_EVENT_IOC_CLOCK_SYNC, one_in(20) },
		{ PERF_EVENT_IOC_CLOCK_SYNC, 0 },
		{ PERF_EVENT_IOC_MARKER, one_in(20) ? 8 : (unsigned long)marker },
		{ PERF_EVENT_IOC_MARKER, (unsigned long)marker },
	};
	const typeof(*calls) *call = &PICK(calls);

	if (slot->ring.fd > 0)
		count(&shared->ioctls, !ioctl(slot->ring.fd, call->request, call->argument));
}

/* Each sample must end with the payload that was asked for. */
static void drain_slot(struct slot *slot)
{
	struct sample sample;

	if (!slot->ring.page || slot->attr.write_backward)
		return;

	while (ring_next(&slot->ring, slot->attr.sample_clocks, &sample)) {
		if (PERF_CLOCKS_MASK(sample.info) != slot->attr.sample_clocks ||
		    PERF_CLOCKS_REASON(sample.info) > PERF_CLOCKS_REASON_AUX_AFTER)
			errx(1, "type %u with mask %#x gave the info %#llx", slot->attr.type,
			     slot->attr.sample_clocks, (unsigned long long)sample.info);
		count(&shared->samples, 1);
		count(&shared->breakpoints, slot->attr.type == PERF_TYPE_BREAKPOINT);
		count(&shared->aux_breaks,
		      PERF_CLOCKS_REASON(sample.info) == PERF_CLOCKS_REASON_AUX_AFTER);
	}
	count(&shared->lost, slot->ring.nr_lost);
	slot->ring.nr_lost = 0;
}

/* Give an event that has no ring that of its like. */
static void share_ring(struct slot *slot)
{
	for (struct slot *other = slots; !slot->ring.page && other < slots + NR_SLOTS; other++) {
		if (other->ring.page && other->attr.sample_clocks == slot->attr.sample_clocks)
			ioctl(slot->ring.fd, PERF_EVENT_IOC_SET_OUTPUT, other->ring.fd);
	}
}

static void provoke(void)
{
	for (int i = below(40); i; i--)
		syscall(SYS_getppid);
	count(&watched, 1);
	if (one_in(4))
		pin_to(below(VM_CPUS));
	if (one_in(2))
		usleep(below(20000));
}

static void work(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, SIG_IGN);
	/* The witness comes first. */
	setpriority(PRIO_PROCESS, 0, 5);
	for (;;) {
		struct slot *slot = &PICK(slots);
		int choice = below(100);

		if (choice < 20) {
			open_slot(slot);
			share_ring(slot);
		} else if (choice < 23) {
			close_slot(slot);
		} else if (choice < 70) {
			poke_slot(slot);
		} else if (choice < 80) {
			drain_slot(slot);
		} else if (choice < 82) {
			prctl(one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE);
		} else if (choice < 98) {
			provoke();
		} else if (!fork()) {
			provoke();
			poke_slot(slot);
			_exit(0);
		}
	}
}

static void start_worker(pid_t *worker)
{
	long seed = random();
	pid_t pid = fork();

	if (pid < 0)
		err(2, "fork");
	if (!pid) {
		srandom(seed);
		work();
	}
	*worker = pid;
}

static void stop_worker(pid_t worker)
{
	int status;

	kill(worker, SIGKILL);
	if (waitpid(worker, &status, 0) < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(1, "a worker ended by itself, with status %#x", status);
	shared->killed++;
}

int main(int argc, char **argv)
{
	sigset_t term;

	if (argc < 2 || !getenv("WITNESS_IN_VM"))
		errx(2, "usage: soak_events SEED [breakpoints], in the test VM");

	srandom(atol(argv[1]));
	with_breakpoints = argc > 2;
	known_clocks = read_number(SYNC_PMU "caps/clocks");
	sync_type = read_number(SYNC_PMU "type");
	getppid_id = read_number("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id");
	switch_id = read_number("/sys/kernel/tracing/events/sched/sched_switch/id");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);

	for (int i = 0; i < NR_WORKERS; i++)
		start_worker(&shared->workers[i]);
	while (sigtimedwait(&term, NULL, &(struct timespec) { below(3), below(SECOND_NS) }) < 0) {
		pid_t *worker = &PICK(shared->workers);

		stop_worker(*worker);
		start_worker(worker);
	}
	for (int i = 0; i < NR_WORKERS; i++)
		stop_worker(shared->workers[i]);

	printf("count events %ld\ncount refused attrs %ld\ncount ioctls %ld\n",
	       shared->opened, shared->refused, shared->ioctls);
	printf("count payloads read %ld\ncount samples lost to full rings %ld\n",
	       shared->samples, shared->lost);
	printf("count samples of breakpoints %ld\ncount breaks of auxiliary clocks %ld\n",
	       shared->breakpoints, shared->aux_breaks);
	printf("count killed workers %ld\n", shared->killed);
	return 0;
}
