// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "collector.h"
#include "host.h"

#define SOURCE_MASK(collector)	(CLK_BIT(CLK_PERF) | ((collector)->mask & CLK_PTP_MASK))
#define MAX_WAIT_NS		(50 * NSEC_PER_MSEC)
/* A workload enters its time namespace early, so look often at first. */
#define FIRST_SURVEY_NS		(10 * (s64)NSEC_PER_MSEC)
#define LAST_SURVEY_NS		(250 * (s64)NSEC_PER_MSEC)

/* A process has one collector. */
static bool tracks_counter;

bool clock_collector__tracks_counter(void)
{
	return READ_ONCE(tracks_counter);
}

static void fail(struct clock_collector *collector, enum clk clk, int err)
{
	if (!collector->error) {
		collector->error = err;
		collector->error_clk = clk;
	}
}

static struct clock_source *open_source(struct clock_collector *collector, enum clk clk)
{
	if (clk >= CLK_PTP)
		return clock_source__open_ptp(&collector->config, clk);
	return clk == CLK_PERF ? clock_source__open(&collector->config) : ERR_PTR(-ENODEV);
}

static void open_sources(struct clock_collector *collector)
{
	for_each_clk(clk, SOURCE_MASK(collector)) {
		struct clock_source *source = open_source(collector, clk);

		if (IS_ERR(source)) {
			fail(collector, clk, PTR_ERR(source));
			return;
		}
		collector->sources[clk] = source;
	}

	snprintf(collector->meta.source, sizeof(collector->meta.source), "%s",
		 collector->sources[CLK_PERF]->name);
}

static void close_source(struct clock_collector *collector, enum clk clk)
{
	if (collector->sources[clk])
		collector->sources[clk]->close(collector->sources[clk]);
	collector->sources[clk] = NULL;
}

/* Returns how long to sleep. */
static u64 sample_sources(struct clock_collector *collector, bool everywhere)
{
	struct clock_meta *meta = &collector->meta;
	u64 interval_ns = 3600 * (u64)NSEC_PER_SEC;
	const struct clock_source *system;
	struct clock_sync_stats stats;

	for_each_clk(clk, SOURCE_MASK(collector)) {
		struct clock_source *source = collector->sources[clk];
		int err = source ? source->sample(source, collector->sync, everywhere) : 0;

		if (err) {
			fail(collector, clk, err);
			close_source(collector, clk);
		} else if (source) {
			interval_ns = min(interval_ns, source->interval_ns);
			meta->nr_lost_points += source->nr_lost;
			source->nr_lost = 0;
		}
	}

	system = collector->sources[CLK_PERF];
	stats = clock_sync__stats(collector->sync);
	WRITE_ONCE(tracks_counter, system && system->counter && system->counter == stats.counter);

	meta->counter = stats.counter;
	meta->nr_points = stats.nr_points;
	meta->nr_missed_breaks = stats.nr_missed_breaks;
	return interval_ns;
}

/* Note what changes slowly: the state of NTP, the zone, and the workload's time namespace. */
static void survey(struct clock_collector *collector)
{
	struct clock_meta *meta = &collector->meta;
	s64 mono_ns, boot_ns;

	if (!collector->config.cautious)
		clock_host__note_ntp(meta, collector->surveyed_ns);
	clock_zone__learn(&meta->zone, clock_host__now(CLOCK_REALTIME));

	if (collector->workload &&
	    clock_host__time_namespace(collector->workload, &mono_ns, &boot_ns)) {
		meta->workload_mono_ns = mono_ns - meta->mono_offset_ns;
		meta->workload_boot_ns = boot_ns - meta->boot_offset_ns;
	}
}

static void sleep_unlocked(struct clock_collector *collector, u64 ns)
{
	const struct clock_source *system = collector->sources[CLK_PERF];
	struct timespec timeout = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	struct pollfd fds[] = {
		{ .fd = collector->kick_fd, .events = POLLIN },
		{ .fd = system ? system->wake_fd : -1, .events = POLLIN },
	};
	eventfd_t kicks;

	pthread_mutex_unlock(&collector->lock);
	if (ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents)
		eventfd_read(collector->kick_fd, &kicks);
	pthread_mutex_lock(&collector->lock);
}

/* One pass over the sources. Returns the time until the next. */
static u64 collect(struct clock_collector *collector)
{
	u64 sleep_ns = sample_sources(collector, collector->everywhere);
	s64 now_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	u64 survey_ns = clamp(now_ns - collector->start_ns, FIRST_SURVEY_NS, LAST_SURVEY_NS);

	if (collector->everywhere || (u64)(now_ns - collector->surveyed_ns) >= survey_ns / 2) {
		survey(collector);
		collector->surveyed_ns = now_ns;
	}
	collector->everywhere = false;
	collector->due_ns = now_ns + sleep_ns;

	return survey_ns < LAST_SURVEY_NS && collector->workload ? min(sleep_ns, survey_ns) :
								   sleep_ns;
}

static void *collector_thread(void *arg)
{
	struct clock_collector *collector = arg;

	pthread_mutex_lock(&collector->lock);
	open_sources(collector);

	while (!collector->stopping) {
		u64 sleep_ns = collect(collector);

		collector->served = collector->requested;
		pthread_cond_broadcast(&collector->served_cond);
		sleep_unlocked(collector, sleep_ns);
	}

	pthread_mutex_unlock(&collector->lock);
	return NULL;
}

u64 clock_collector__sample(struct clock_collector *collector, bool everywhere)
{
	u64 limit_ns = clock_host__now(CLOCK_MONOTONIC) + MAX_WAIT_NS;
	struct timespec limit = { limit_ns / NSEC_PER_SEC, limit_ns % NSEC_PER_SEC };
	u64 nr_waiting;
	int err = 0;

	if (collector->config.cautious) {
		collector->everywhere = everywhere;
		collect(collector);
		return 0;
	}

	pthread_mutex_lock(&collector->lock);
	collector->requested++;
	collector->everywhere |= everywhere;
	eventfd_write(collector->kick_fd, 1);

	while (collector->served != collector->requested && !err)
		err = everywhere ? pthread_cond_wait(&collector->served_cond, &collector->lock) :
		      pthread_cond_timedwait(&collector->served_cond, &collector->lock, &limit);
	nr_waiting = collector->requested - collector->served;
	pthread_mutex_unlock(&collector->lock);
	return nr_waiting;
}

static int start_thread(struct clock_collector *collector)
{
	sigset_t all, old;
	int err;

	collector->kick_fd = eventfd(0, EFD_CLOEXEC);
	if (collector->kick_fd < 0)
		return -errno;

	/* Signals are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&collector->thread, NULL, collector_thread, collector);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err) {
		close(collector->kick_fd);
		collector->kick_fd = -1;
	}
	return err;
}

int clock_collector__start(struct clock_collector *collector)
{
	pthread_condattr_t attr;
	int err = 0;

	pthread_mutex_init(&collector->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&collector->served_cond, &attr);

	collector->kick_fd = -1;
	collector->start_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	collector->surveyed_ns = collector->start_ns;
	collector->model = clock_model__new();
	collector->sync = clock_sync__new(collector->model, collector->mask);
	clock_host__describe(&collector->meta);

	if (!collector->sync)
		err = -ENOMEM;
	else if (collector->config.cautious)
		open_sources(collector);
	else
		err = start_thread(collector);
	if (err)
		return err;

	clock_collector__sample(collector, true);

	pthread_mutex_lock(&collector->lock);
	err = collector->error;
	pthread_mutex_unlock(&collector->lock);
	return err;
}

void clock_collector__exit(struct clock_collector *collector)
{
	if (collector->kick_fd >= 0) {
		pthread_mutex_lock(&collector->lock);
		collector->stopping = true;
		eventfd_write(collector->kick_fd, 1);
		pthread_mutex_unlock(&collector->lock);

		pthread_join(collector->thread, NULL);
		close(collector->kick_fd);
	}

	for_each_clk(clk, SOURCE_MASK(collector))
		close_source(collector, clk);
	pthread_cond_destroy(&collector->served_cond);
	pthread_mutex_destroy(&collector->lock);
	clock_sync__delete(collector->sync);
	clock_model__delete(collector->model);
	clock_meta__exit(&collector->meta);
}
