// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/threadmap.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "util/clocks/record/collector.h"
#include "nspids.h"
#include "util/clocks/record/host.h"
#include "arena.h"
#include "marker-event.h"
#include "marker-recorder.h"

/* How long markers may wait for the main thread. A recorder that is killed loses those. */
#define MAX_WAIT_NS		(250 * (s64)NSEC_PER_MSEC)
/* In one pass. */
#define BUSY_MARKERS		4096

struct arena_entry {
	struct marker_arena *arena;
	ino_t inode;
};

struct marker_recorder {
	struct clock_writer writer;
	struct nspids_watch *nspids;
	int workload_fd, wake_fd;
	int attach_error;

	/* All below is under the lock. */
	pthread_mutex_t lock;
	struct arena_entry *arenas;
	size_t nr_arenas;
	struct marker_event event;
	struct marker_spool spool;
	s64 woken_ns;
	bool is_due;
	/* What this file has been told of the spool's losses. */
	u64 nr_dropped_written;
	bool damage_is_written;
};

/* A copy of @fd that survives exec(), out of the way of those that programs choose; or -1. */
static int bequeath(int fd)
{
	int copy = fcntl(fd, F_DUPFD, PERF_MARKER_FD);

	return copy < 0 ? fcntl(fd, F_DUPFD, STDERR_FILENO + 1) : copy;
}

static int add_arena(struct marker_recorder *recorder, const char *path)
{
	struct arena_entry *arenas;
	struct marker_arena *arena;
	struct stat status;

	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;
	for (size_t i = 0; i < recorder->nr_arenas; i++) {
		if (recorder->arenas[i].inode == status.st_ino)
			return 0;
	}

	arenas = array__grow(recorder->arenas, recorder->nr_arenas, sizeof(*arenas));
	if (!arenas)
		return -ENOMEM;
	recorder->arenas = arenas;

	arena = marker_arena__open(path, recorder->nr_arenas + 1);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	arenas[recorder->nr_arenas++] = (struct arena_entry) { arena, status.st_ino };
	return 0;
}

static int offer_arena(struct marker_recorder *recorder)
{
	int err, fd = perf_marker__create(STDERR_FILENO + 1);
	char text[96];

	if (fd < 0)
		return -errno;
	recorder->workload_fd = bequeath(fd);
	err = recorder->workload_fd < 0 ? -errno : 0;
	close(fd);

	/* The lock on it must be on a descriptor that the workload does not share. */
	scnprintf(text, sizeof(text), "/proc/self/fd/%d", recorder->workload_fd);
	err = err ?: add_arena(recorder, text);
	if (err)
		return err;

	scnprintf(text, sizeof(text), "%" PRIu64 ":%d:/proc/%d/fd/%d",
		  (u64)recorder->arenas[0].inode, recorder->workload_fd, getpid(),
		  recorder->workload_fd);
	return setenv(PERF_MARKER_ENV, text, 1) ? -errno : 0;
}

struct marker_recorder *marker_recorder__new(struct evlist *evlist, bool forks)
{
	const char *inherited = getenv(PERF_MARKER_ENV);
	struct marker_recorder *recorder;
	char buf[STRERR_BUFSIZE];
	int err;

	if (inherited && !strcmp(inherited, "off"))
		return NULL;

	recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return NULL;

	pthread_mutex_init(&recorder->lock, NULL);
	recorder->workload_fd = -1;
	recorder->event.fd = -1;
	recorder->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	err = recorder->wake_fd < 0 ? -errno : forks ? offer_arena(recorder) : 0;
	if (!err && forks)
		marker_event__offer(&recorder->event, bequeath);
	err = err ?: min(evlist__add_wakeup_eventfd(evlist, recorder->wake_fd), 0);
	if (!err)
		return recorder;

	pr_warning("[ perf record: markers are not collected: %s ]\n",
		   str_error_r(-err, buf, sizeof(buf)));
	marker_recorder__delete(recorder);
	return NULL;
}

static void attach(void *context, pid_t pid, const char *path)
{
	struct marker_recorder *recorder = context;
	int err = add_arena(recorder, path);
	char buf[STRERR_BUFSIZE];

	/* A server has many processes with the same trouble. */
	if (!err || err == -ENOENT || err == recorder->attach_error)
		return;

	recorder->attach_error = err;
	pr_warning("[ perf record: the markers of process %d are not collected: %s ]\n", pid,
		   err == -EBUSY ? "another perf record has them" :
		   err == -EPERM ? "it has closed their descriptor; run as root" :
		   str_error_r(-err, buf, sizeof(buf)));
}

static void attach_to_all(struct marker_recorder *recorder)
{
	DIR *dir = opendir("/proc");
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && pid != getpid())
			marker_arena__find(pid, attach, recorder);
	}
	if (dir)
		closedir(dir);
}

static void attach_to_tasks(struct marker_recorder *recorder, struct perf_thread_map *threads)
{
	pid_t last = 0;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		pid_t tid = perf_thread_map__pid(threads, i);
		char path[48];

		/* The threads of a process come together, and have the same maps. */
		scnprintf(path, sizeof(path), "/proc/%d/task/%d", last, tid);
		if (tid > 0 && access(path, F_OK)) {
			marker_arena__find(tid, attach, recorder);
			last = tid;
		}
	}
}

static void enable(struct marker_recorder *recorder)
{
	bool on_counter = PERF_MARKER__COUNTER && clock_collector__tracks_counter();

	for (size_t i = 0; i < recorder->nr_arenas; i++)
		marker_arena__enable(recorder->arenas[i].arena,
				     on_counter ? PERF_MARKER__COUNTER : PERF_MARKER_RAW);
}

static void drain(struct marker_recorder *recorder, bool is_last)
{
	struct marker_spool *spool = &recorder->spool;
	struct marker_block losses = { .cpu = -1 };

	marker_event__drain(&recorder->event, spool);
	for (size_t i = 0; i < recorder->nr_arenas; i++)
		marker_arena__drain(recorder->arenas[i].arena, spool, recorder->nspids, is_last);

	losses.nr_dropped = spool->nr_dropped - recorder->nr_dropped_written;
	losses.is_damaged = spool->is_damaged && !recorder->damage_is_written;
	if ((losses.nr_dropped || losses.is_damaged) && (is_last || !spool->overwrite) &&
	    marker_spool__start(spool)) {
		marker_spool__finish(spool, &losses);
		recorder->nr_dropped_written = spool->nr_dropped;
		recorder->damage_is_written = spool->is_damaged;
	}
}

/* To come back soon keeps a busy program in few chunks, whose pages it has in its caches. */
static bool collect(void *context)
{
	struct marker_recorder *recorder = context;
	struct marker_spool *spool = &recorder->spool;
	s64 now_ns = clock_host__now(CLOCK_MONOTONIC);
	u64 nr_before;
	bool is_busy;

	pthread_mutex_lock(&recorder->lock);
	nr_before = spool->nr_markers;
	drain(recorder, false);
	is_busy = spool->nr_markers - nr_before >= BUSY_MARKERS;
	enable(recorder);

	/* A flight recorder writes only when it is told to. */
	if (!spool->overwrite && spool->first && spool->first->size &&
	    (spool->nr_sheets > 1 || now_ns - recorder->woken_ns >= MAX_WAIT_NS)) {
		recorder->woken_ns = now_ns;
		WRITE_ONCE(recorder->is_due, true);
		eventfd_write(recorder->wake_fd, 1);
	}
	pthread_mutex_unlock(&recorder->lock);
	return is_busy;
}

void marker_recorder__start(struct marker_recorder *recorder, struct evlist *evlist,
			    struct target *target, struct nspids_watch *nspids,
			    int (*write)(void *context, void *record, size_t size), void *context)
{
	struct evsel *evsel, *first = evlist__first(evlist);

	if (!recorder)
		return;

	recorder->writer = (struct clock_writer) { .write = write, .context = context };
	recorder->nspids = nspids;
	recorder->spool.event_id = first->core.ids ? first->core.id[0] : 0;
	evlist__for_each_entry(evlist, evsel)
		recorder->spool.overwrite |= evsel->core.attr.write_backward;

	if (target__has_task(target) || target->uid_str)
		attach_to_tasks(recorder, evlist->core.threads);
	else if (target__has_cpu(target))
		attach_to_all(recorder);

	marker_event__map(&recorder->event);
	enable(recorder);
	nspids_watch__share_thread(nspids, collect, recorder);
}

/* The output may block, and must not hold up the collection. */
static int write_sheets(struct marker_recorder *recorder)
{
	struct marker_sheet *sheet, *next;
	eventfd_t count;
	int err = 0;

	pthread_mutex_lock(&recorder->lock);
	sheet = marker_spool__take(&recorder->spool);
	eventfd_read(recorder->wake_fd, &count);
	recorder->is_due = false;
	pthread_mutex_unlock(&recorder->lock);

	for (; sheet; sheet = next) {
		next = sheet->next;
		if (!err && sheet->size)
			err = recorder->writer.write(recorder->writer.context, sheet->records,
						     sheet->size);
		free(sheet);
	}
	return err;
}

int marker_recorder__flush(struct marker_recorder *recorder)
{
	return recorder && READ_ONCE(recorder->is_due) ? write_sheets(recorder) : 0;
}

static void say_totals(const struct marker_spool *spool)
{
	if (quiet || !(spool->nr_markers || spool->nr_dropped || spool->is_damaged))
		return;

	fprintf(stderr, "[ perf record: %" PRIu64 " marker%s, %" PRIu64 " dropped%s ]\n",
		spool->nr_markers, spool->nr_markers == 1 ? "" : "s", spool->nr_dropped,
		spool->is_damaged ? "; the program overwrote others" : "");
}

int marker_recorder__end_file(struct marker_recorder *recorder)
{
	struct marker_spool *spool;

	if (!recorder || !recorder->writer.write)
		return 0;

	spool = &recorder->spool;
	pthread_mutex_lock(&recorder->lock);
	spool->is_unlimited = true;
	drain(recorder, true);
	spool->is_unlimited = false;
	say_totals(spool);
	spool->nr_markers = 0;
	spool->nr_dropped = 0;
	spool->is_damaged = false;
	recorder->nr_dropped_written = 0;
	recorder->damage_is_written = false;
	pthread_mutex_unlock(&recorder->lock);

	return write_sheets(recorder);
}

void marker_recorder__delete(struct marker_recorder *recorder)
{
	struct marker_sheet *sheet, *next;

	if (!recorder)
		return;

	for (size_t i = 0; i < recorder->nr_arenas; i++)
		marker_arena__close(recorder->arenas[i].arena);
	for (sheet = marker_spool__take(&recorder->spool); sheet; sheet = next) {
		next = sheet->next;
		free(sheet);
	}
	marker_event__close(&recorder->event);
	if (recorder->workload_fd >= 0)
		close(recorder->workload_fd);
	if (recorder->wake_fd >= 0)
		close(recorder->wake_fd);
	free(recorder->arenas);
	free(recorder);
}
