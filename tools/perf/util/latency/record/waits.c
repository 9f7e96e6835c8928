// SPDX-License-Identifier: GPL-2.0
/* Connect waits.bpf.c to the events and the targets of perf record. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/namespaces.h"
#include "util/record.h"
#include "util/clocks/record/host.h"
#include "waits-state.h"

/* Looks at the threads are this far apart, and take at most 1 part in so many of the time. */
#define LOOK_EVERY_NS	(400 * (s64)NSEC_PER_MSEC)
#define LOOK_PARTS	200
/* Writes are seen again once nothing has been busy for this long. */
#define CALM_NS		(2 * (s64)NSEC_PER_SEC)

struct waits waits;

static int fail(const char *what)
{
	pr_err("Cannot %s: %m. Try --every-switch.\n", what);
	return -1;
}

int waits__prepare(struct evlist *evlist, struct record_opts *opts)
{
	static const char * const names[OUTPUT_NR] = WAIT_OUTPUT_NAMES;
	const struct target *target = &opts->target;
	struct evsel *tracking;

	if (!waits.skel)
		return 0;
	if (opts->threads_spec || opts->record_switch_events || target->per_thread ||
	    target->cpu_list || target->uid_str) {
		pr_err("-C, -u, --per-thread, --threads and --switch-events take --every-switch.\n");
		return -1;
	}

	waits.evlist = evlist;
	waits.opts = opts;
	waits.ticks = evlist__first(evlist);
	waits.ticks->immediate = !target->initial_delay;
	for (int i = 0; i < OUTPUT_NR; i++) {
		waits.events[i] = evlist__find_evsel_by_str(evlist, names[i]);
		waits.events[i]->immediate = !target->initial_delay;
	}
	waits.events[OUTPUT_KERNEL_WAKES]->core.attr.exclude_callchain_user = 1;

	/* --aio would write from the rings, past the filter. */
	opts->nr_cblocks = 0;
	if (waits.skel->rodata->cgroup_id)
		opts->synth &= ~PERF_SYNTH_TASK;

	tracking = evlist__findnew_tracking_event(evlist, /*system_wide=*/true);
	if (!tracking)
		return fail("add an event");
	tracking->immediate = true;
	return 0;
}

static int fd_of(struct evsel *evsel, int cpu_index)
{
	return *(int *)xyarray__entry(evsel->core.fd, cpu_index, 0);
}

int waits__open(void)
{
	struct perf_cpu cpu;
	int index;

	if (!waits.skel)
		return 0;

	perf_cpu_map__for_each_cpu(cpu, index, waits.ticks->core.cpus) {
		if (ioctl(fd_of(waits.ticks, index), PERF_EVENT_IOC_SET_BPF,
			  bpf_program__fd(waits.skel->progs.on_tick)))
			return fail("filter the samples of CPU time");

		for (int i = 0; i < OUTPUT_NR; i++) {
			int key = cpu.cpu * OUTPUT_NR + i, fd = fd_of(waits.events[i], index);

			waits.attrs[i] = waits.events[i]->core.attr;
			if (bpf_map_update_elem(bpf_map__fd(waits.skel->maps.outputs), &key, &fd,
						BPF_ANY))
				return fail("give the BPF program its events");
		}
	}
	if (evlist__add_wakeup_eventfd(waits.evlist, bpf_map__fd(waits.skel->maps.news)) < 0)
		return fail("wait for the BPF program");
	return 0;
}

static int list(u32 key, struct wait_process process)
{
	if (bpf_map_update_elem(bpf_map__fd(waits.skel->maps.processes), &key, &process, BPF_ANY))
		return fail("name the targets to the BPF program");
	return 0;
}

static int list_targets(const struct target *target)
{
	const struct wait_process given = { .is_target = true, .is_given = true };
	struct perf_thread_map *threads = waits.evlist->core.threads;
	int err = 0;

	/* -p takes the id of any thread of a process. */
	for (const char *id = target->pid; !err && id; id = strchr(id, ',')) {
		struct nsinfo *info = nsinfo__new(atoi(id += *id == ','));

		err = info ? list(nsinfo__tgid(info), given) : 0;
		nsinfo__put(info);
	}
	if (target->pid || !target->tid)
		return err;

	err = list(PROCESS_KEY_THREAD, given);
	for (int i = 0; !err && i < perf_thread_map__nr(threads); i++)
		err = list(perf_thread_map__pid(threads, i) | PROCESS_KEY_THREAD, given);
	return err;
}

int waits__iterate(struct bpf_link *link)
{
	int fd = bpf_iter_create(bpf_link__fd(link));

	return fd < 0 ? fail("go through the threads") : fd;
}

/* It does no harm if this fails, as it does while the events are disabled. */
static void stamp(void)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	bpf_prog_test_run_opts(bpf_program__fd(waits.skel->progs.stamp), &opts);
}

static int take_news(void)
{
	return ring_buffer__consume(waits.news) < 0 ? -1 : 0;
}

int waits__start(const struct waits_output *output)
{
	struct target *target;
	ssize_t size;
	char byte;
	int fd;

	if (!waits.skel)
		return 0;

	target = &waits.opts->target;
	waits.output = *output;
	waits.skel->bss->recorder_pid = getpid();
	waits.skel->bss->wants_all = target->system_wide && !waits.skel->rodata->cgroup_id;
	waits.skel->bss->wants_children = !waits.opts->no_inherit;
	if (target__none(target)) {
		waits.skel->bss->workload_pid = waits.evlist->workload.pid;
		if (list(waits.evlist->workload.pid, (struct wait_process) { }))
			return -1;
	}

	fd = list_targets(target) ?: waits__iterate(waits.skel->links.seed);
	if (fd < 0)
		return -1;
	stamp();
	/* The kernel hands back control after a million threads. */
	do {
		size = read(fd, &byte, 1);
	} while (size < 0 && (errno == EAGAIN || errno == EINTR));
	close(fd);
	if (size < 0)
		return fail("go through the threads");

	waits.is_started = true;
	waits.next_look_ns = clock_host__now(CLOCK_MONOTONIC) + LOOK_EVERY_NS;
	return take_news();
}

/*
 * Writes help to find the thread of a line. But seeing them slows every system call of the
 * machine, which would cost a busy server more than all the rest, even if it is not recorded.
 */
static void watch_writes(void)
{
	struct waits_bpf *skel = waits.skel;
	s64 calm_ns = skel->bss->stamped_ns - skel->bss->busy_ns;

	if (skel->links.on_return && calm_ns < LOOK_EVERY_NS) {
		skel->bss->writes_since_ns = UINT64_MAX;
		bpf_link__destroy(skel->links.on_return);
		skel->links.on_return = NULL;
	} else if (!skel->links.on_return && calm_ns > CALM_NS) {
		skel->links.on_return = bpf_program__attach(skel->progs.on_return);
		stamp();
		if (skel->links.on_return)
			skel->bss->writes_since_ns = skel->bss->stamped_ns;
	}
}

int waits__update(bool ends_file)
{
	s64 now_ns, cost_ns;
	int err;

	if (!waits.is_started)
		return 0;

	now_ns = clock_host__now(CLOCK_MONOTONIC);
	/* The rounds go on until one finds nothing, so a stamp in each would never let them end. */
	if (now_ns < waits.next_look_ns && (!ends_file || !waits.opts->overwrite))
		return take_news();

	stamp();
	watch_writes();
	cost_ns = clock_host__now(CLOCK_THREAD_CPUTIME_ID);
	/* A flight recorder writes only when it ends a file. */
	err = take_news() ?: waits.opts->overwrite ? 0 : waits__look(/*is_last=*/false);
	cost_ns = clock_host__now(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	waits.next_look_ns = now_ns + max(LOOK_EVERY_NS, LOOK_PARTS * cost_ns);
	return err;
}

bool waits__has_targets(void)
{
	return waits.is_started &&
	       (!target__has_task(&waits.opts->target) || waits.skel->bss->nr_targets > 0);
}

int waits__end_file(void)
{
	if (!waits.is_started)
		return 0;

	waits.has_looked = !waits.has_looked;
	if (waits.has_looked)
		return take_news() ?: waits__look(/*is_last=*/true) ?: 1;

	/* The next file starts with a stamp. */
	waits.next_look_ns = 0;
	return 0;
}

int waits__stop(void)
{
	int err;

	if (!waits.is_started)
		return 0;

	err = take_news() ?: waits__look(/*is_last=*/true);
	for (int i = 0; i < OUTPUT_NR; i++)
		evsel__disable(waits.events[i]);
	evsel__disable(waits.ticks);
	waits_bpf__detach(waits.skel);
	if (waits.skel->bss->nr_missed)
		pr_warning("[ perf record: %lld threads are not recorded: the kernel had no memory for them ]\n",
			   waits.skel->bss->nr_missed);
	return err;
}
