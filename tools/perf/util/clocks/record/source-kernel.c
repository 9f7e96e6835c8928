// SPDX-License-Identifier: GPL-2.0
/*
 * Sync points from the clock_sync PMU.
 *
 * An event on our own thread brings every break, and a point on request. Events
 * on the workload bring the periodic points, so that no idle CPU wakes for them.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <clocks/payload.h>

#include "host.h"
#include "ring.h"
#include "source.h"

/* Room for the kernel's whole log of breaks, or for a drain interval at 1000 Hz. */
#define RING_PAGES		8
#define DRAIN_INTERVAL_NS	(250 * NSEC_PER_MSEC)
/* Leave file descriptors for the recording itself. */
#define MAX_TARGETS		1024
#define NO_PERIOD		INT64_MAX

struct kernel_source {
	struct clock_source source;
	struct clock_source_config config;
	struct clock_ring own;
	bool tried_targets;
	/* One for each target. Those that share a CPU's ring have only the fd. */
	struct clock_ring *rings;
	size_t nr_rings;
};

static void close_targets(struct kernel_source *kernel)
{
	while (kernel->nr_rings) {
		struct clock_ring *ring = &kernel->rings[--kernel->nr_rings];

		if (ring->page)
			clock_ring__close(ring);
		else
			close(ring->fd);
	}
}

static int open_targets(struct kernel_source *kernel)
{
	const struct clock_source_config *config = &kernel->config;
	int ring_fd = -1, ring_cpu = -1;

	if (!config->nr_targets || config->nr_targets > MAX_TARGETS)
		return -EMFILE;
	kernel->rings = calloc(config->nr_targets, sizeof(*kernel->rings));
	if (!kernel->rings)
		return -ENOMEM;

	for (size_t i = 0; i < config->nr_targets; i++) {
		const struct clock_target *target = &config->targets[i];
		struct clock_ring *ring = &kernel->rings[kernel->nr_rings];
		int err, fd = clock_host__open_sync(target->tid, target->cpu,
						    clock_host__sample_mask() | config->aux_mask,
						    config->period_ns,
						    config->inherit && target->cpu >= 0);

		/* The thread has exited. */
		if (fd == -ESRCH)
			continue;

		if (fd >= 0 && target->cpu >= 0 && target->cpu == ring_cpu) {
			ring->fd = fd;
			kernel->nr_rings++;
			if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd))
				return -errno;
			continue;
		}

		err = clock_ring__open(ring, fd, RING_PAGES);
		if (err)
			return err;
		kernel->nr_rings++;
		ring_fd = fd;
		ring_cpu = target->cpu;
	}
	return 0;
}

/* Let events on the workload take the periodic points. If that fails, we go on asking for them. */
static void follow_targets(struct kernel_source *kernel)
{
	struct timespec tick = { };

	kernel->tried_targets = true;
	if (open_targets(kernel)) {
		close_targets(kernel);
		return;
	}

	/* The kernel takes its points in the tick, so a shorter period is still up to us. */
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	if (kernel->config.period_ns >= (u64)tick.tv_nsec)
		kernel->source.interval_ns =
			max_t(u64, kernel->config.period_ns, DRAIN_INTERVAL_NS);
}

/* An event whose tasks have all exited, or whose CPU is offline, has written its last point. */
static bool has_ended(int fd, int err)
{
	struct pollfd event = { .fd = fd };

	return err == ENXIO || (poll(&event, 1, 0) > 0 && event.revents & POLLHUP);
}

/* Have a point written to each ring, by the first of its events that takes the request. */
static void request_on_targets(struct kernel_source *kernel)
{
	bool is_served = false;

	for (size_t i = 0; i < kernel->nr_rings; i++) {
		const struct clock_ring *ring = &kernel->rings[i];

		if (is_served && !ring->page)
			continue;

		/* If the ring is full, the kernel reports the loss itself. */
		is_served = !ioctl(ring->fd, PERF_EVENT_IOC_CLOCK_SYNC, 0) || errno == ENOSPC;
		if (!is_served && !has_ended(ring->fd, errno))
			kernel->source.nr_lost++;
	}
}

/* Queue what @ring has. @last is set to its last point. */
static int drain(struct kernel_source *kernel, struct clock_ring *ring, struct clock_sync *sync,
		 struct sync_point *last)
{
	union clock_ring_record record;
	int err = 0;

	while (!err && ring->page && clock_ring__read(ring, &record)) {
		const __u64 *payload = &record.word[2];

		if (record.header.type == PERF_RECORD_LOST)
			kernel->source.nr_lost += record.word[2];
		if (record.header.type != PERF_RECORD_SAMPLE)
			continue;

		clock_payload__to_point(payload, record.half[2], last);
		err = clock_sync__queue(sync, last);
	}
	return err;
}

/* @own is set to the last point of our own thread. */
static int drain_all(struct kernel_source *kernel, struct clock_sync *sync, struct sync_point *own)
{
	int err = drain(kernel, &kernel->own, sync, own);
	struct sync_point other;

	for (size_t i = 0; i < kernel->nr_rings && !err; i++)
		err = drain(kernel, &kernel->rings[i], sync, &other);
	return err;
}

static int kernel_source__sample(struct clock_source *source, struct clock_sync *sync,
				 bool everywhere)
{
	struct kernel_source *kernel = container_of(source, struct kernel_source, source);
	struct sync_point own = { };
	/* Make room first, or a full ring would refuse the requests. */
	int err = drain_all(kernel, sync, &own);

	if (everywhere)
		request_on_targets(kernel);
	if (ioctl(kernel->own.fd, PERF_EVENT_IOC_CLOCK_SYNC, 0) && errno != ENOSPC)
		return -errno;

	/* All that happened before our own point is in the rings by now. */
	err = err ?: drain_all(kernel, sync, &own);
	if (err || !own.mask)
		return err;

	source->counter = own.mask & CLK_BIT(CLK_COUNTER) ? own.counter : 0;

	/* An unstable perf clock has to be read on the CPUs that take the samples. */
	if (!kernel->tried_targets &&
	    (kernel->config.follow || own.flags & PERF_CLOCKS_FLAG_UNSTABLE)) {
		follow_targets(kernel);
		request_on_targets(kernel);
	}
	return clock_sync__flush(sync, &own);
}

static void kernel_source__close(struct clock_source *source)
{
	struct kernel_source *kernel = container_of(source, struct kernel_source, source);

	close_targets(kernel);
	clock_ring__close(&kernel->own);
	free(kernel->rings);
	free(kernel);
}

struct clock_source *clock_source__open_kernel(const struct clock_source_config *config)
{
	u16 mask = clock_host__sample_mask();
	struct kernel_source *kernel;
	int err;

	if (!mask)
		return ERR_PTR(-EOPNOTSUPP);

	kernel = calloc(1, sizeof(*kernel));
	if (!kernel)
		return ERR_PTR(-ENOMEM);

	mask |= config->aux_mask;
	err = clock_ring__open(&kernel->own, clock_host__open_sync(0, -1, mask, NO_PERIOD, false),
			       RING_PAGES);
	if (err) {
		free(kernel);
		return ERR_PTR(err);
	}

	kernel->config = *config;
	kernel->source = (struct clock_source) {
		.name		= "kernel",
		.interval_ns	= config->period_ns,
		.wake_fd	= -1,
		.sample		= kernel_source__sample,
		.close		= kernel_source__close,
	};
	return &kernel->source;
}

struct clock_source *clock_source__open(const struct clock_source_config *config)
{
	struct clock_source *source = clock_source__open_kernel(config);

	if (IS_ERR(source) && !config->aux_mask)
		return clock_source__open_stock(config);
	return source;
}
