// SPDX-License-Identifier: GPL-2.0
/*
 * A thread collects into a spool, and perf's main thread writes the spool to the file.
 * So a slow disk does not hold up the collection.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/clocks/record/host.h"
#include "log-recorder.h"
#include "marker-recorder.h"
#include "marker-writer.h"
#include "nspids-watch.h"
#include "quota-watch.h"
#include "recorder.h"
#include "spool.h"

/* The time between two passes of the thread grows from 1 ms to this while there is little to do. */
#define MAX_PERIOD_MS	20
/* Records are written after this time, or at this size. A recorder that is killed loses them. */
#define MAX_WAIT_NS	(250 * (s64)NSEC_PER_MSEC)
#define MAX_WAIT_SIZE	(256 * 1024)

struct latency_recorder {
	struct evlist *evlist;
	latency_write_t write;
	void *context;
	/* A flight recorder writes only when it ends a file. */
	bool overwrite;
	pthread_t thread;
	bool is_running, is_due;
	int wake_fd, request_fd;

	/* The lock covers all that follows. */
	pthread_mutex_t lock;
	struct spool *spool;
	struct nspids_watch *nspids;
	struct quota_watch *quotas;
	struct log_recorder *logs;
	struct marker_writer *writer;
	/* NULL if markers are off. */
	struct marker_recorder *markers;
	s64 written_ns;
};

static void say_failure(void)
{
	pr_warning("[ perf record: markers and container ids are not collected: out of resources ]\n");
}

struct latency_recorder *latency_recorder__new(struct evlist *evlist, bool forks,
					       latency_write_t write, void *context)
{
	struct latency_recorder *recorder = malloc(sizeof(*recorder));

	if (recorder) {
		*recorder = (struct latency_recorder) {
			.evlist = evlist, .write = write, .context = context,
			.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .request_fd = -1,
			.lock = PTHREAD_MUTEX_INITIALIZER,
		};
	}
	if (!recorder || recorder->wake_fd < 0 ||
	    evlist__add_wakeup_eventfd(evlist, recorder->wake_fd) < 0) {
		say_failure();
		latency_recorder__delete(recorder);
		return NULL;
	}

	recorder->markers = marker_recorder__new(forks);
	return recorder;
}

void latency_recorder__add_logs(struct latency_recorder *recorder, struct log_recorder *logs)
{
	if (recorder)
		recorder->logs = logs;
}

/* Returns true if the next pass should come soon. */
static bool collect(struct latency_recorder *recorder, bool ends_file)
{
	s64 now_ns = clock_host__now(CLOCK_MONOTONIC);
	bool is_busy, is_late = now_ns - recorder->written_ns >= MAX_WAIT_NS;

	nspids_watch__update(recorder->nspids);
	quota_watch__store(recorder->quotas, recorder->spool, ends_file);
	log_recorder__store(recorder->logs, recorder->spool);
	is_busy = recorder->markers &&
		  marker_recorder__collect(recorder->markers, recorder->nspids, ends_file);
	if (recorder->overwrite && !ends_file)
		return is_busy;

	marker_writer__store_losses(recorder->writer);
	if (is_late || ends_file)
		nspids_watch__store(recorder->nspids, recorder->spool, ends_file);
	if (!ends_file && spool__size(recorder->spool) > (is_late ? 0 : MAX_WAIT_SIZE)) {
		recorder->written_ns = is_late ? now_ns : recorder->written_ns;
		WRITE_ONCE(recorder->is_due, true);
		eventfd_write(recorder->wake_fd, 1);
	}
	return is_busy;
}

static void *run(void *arg)
{
	struct latency_recorder *recorder = arg;
	struct pollfd request = { .fd = recorder->request_fd, .events = POLLIN };
	int period_ms = 0;

	while (READ_ONCE(recorder->is_running)) {
		pthread_mutex_lock(&recorder->lock);
		period_ms = collect(recorder, false) ? 1 :
			    min(period_ms * 3 / 2 + 1, MAX_PERIOD_MS);
		pthread_mutex_unlock(&recorder->lock);

		/* Any process can make requests, so they may not keep us running. */
		usleep(USEC_PER_MSEC);
		poll(&request, 1, period_ms - 1);
	}
	return NULL;
}

void latency_recorder__start(struct latency_recorder *recorder, struct target *target)
{
	struct evsel *evsel;
	sigset_t all, old;

	if (!recorder)
		return;

	evlist__for_each_entry(recorder->evlist, evsel) {
		recorder->overwrite |= evsel->core.attr.write_backward;
		/* Only a recording with a schedule has a use for them. */
		if ((evsel->core.attr.context_switch || evsel__is_bpf_output(evsel)) &&
		    !recorder->quotas)
			recorder->quotas = quota_watch__new();
	}
	evsel = evlist__first(recorder->evlist);
	recorder->spool = spool__new(evsel->core.ids ? evsel->core.id[0] : 0, recorder->overwrite);
	recorder->writer = marker_writer__new(recorder->spool);
	recorder->nspids = nspids_watch__new();
	if (!recorder->spool || !recorder->writer || !recorder->nspids) {
		say_failure();
		return;
	}

	log_recorder__store(recorder->logs, recorder->spool);
	if (recorder->markers)
		recorder->request_fd = marker_recorder__start(recorder->markers, recorder->evlist,
							      target, recorder->writer);

	/* Signals are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	recorder->is_running = true;
	if (pthread_create(&recorder->thread, NULL, run, recorder)) {
		recorder->is_running = false;
		say_failure();
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static int write_spool(struct latency_recorder *recorder, bool ends_file)
{
	struct spool_buffer *records;
	eventfd_t count;

	pthread_mutex_lock(&recorder->lock);
	if (ends_file) {
		spool__lift_limit(recorder->spool);
		collect(recorder, true);
		marker_writer__end_file(recorder->writer);
	}
	records = spool__take(recorder->spool);
	eventfd_read(recorder->wake_fd, &count);
	recorder->is_due = false;
	pthread_mutex_unlock(&recorder->lock);

	return spool_buffer__write(records, recorder->write, recorder->context);
}

int latency_recorder__flush(struct latency_recorder *recorder)
{
	return recorder && READ_ONCE(recorder->is_due) ? write_spool(recorder, false) : 0;
}

int latency_recorder__end_file(struct latency_recorder *recorder)
{
	return recorder && recorder->is_running ? write_spool(recorder, true) : 0;
}

void latency_recorder__delete(struct latency_recorder *recorder)
{
	if (!recorder)
		return;

	if (recorder->is_running) {
		WRITE_ONCE(recorder->is_running, false);
		pthread_join(recorder->thread, NULL);
	}
	marker_recorder__delete(recorder->markers);
	nspids_watch__delete(recorder->nspids);
	quota_watch__delete(recorder->quotas);
	free(recorder->writer);
	spool__delete(recorder->spool);
	if (recorder->wake_fd >= 0)
		close(recorder->wake_fd);
	free(recorder);
}
