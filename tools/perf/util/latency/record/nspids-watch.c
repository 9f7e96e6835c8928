// SPDX-License-Identifier: GPL-2.0
/*
 * No record has a thread's id inside its container, so it has to be read from
 * /proc while the thread lives. Ids are handed out in order and /proc/loadavg
 * has the latest: a look at that shows which ids are new.
 */
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/latency/model/ids.h"
#include "nspids.h"

#define PERIOD_US	20000
#define MIN_PERIOD_US	1000
/* With more new ids than this, listing /proc is cheaper than trying each. */
#define MAX_TRIES	4096

struct nspids_watch {
	struct clock_writer writer;
	pthread_t thread;
	pthread_mutex_t lock;
	bool stop, sees_containers;
	bool (*job)(void *context);
	void *job_context;
	struct nspid *ids;
	size_t nr;
	/* From a tid to its index in @ids. */
	struct hashmap index;
};

/* In how many pid namespaces @tid is, and its id in the last. 0 if it is gone. */
static int read_depth(long tid, u32 *inner_tid)
{
	char path[64], *line = NULL;
	size_t size = 0;
	int depth = 0;
	FILE *fp;

	snprintf(path, sizeof(path), "/proc/%ld/status", tid);
	fp = fopen(path, "re");
	if (!fp)
		return 0;

	while (!depth && getline(&line, &size, fp) > 0) {
		if (!strstarts(line, "NSpid:"))
			continue;
		for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab + 1, '\t'), depth++)
			*inner_tid = strtoul(tab, NULL, 10);
	}
	free(line);
	fclose(fp);
	return depth;
}

static void keep(struct nspids_watch *watch, const struct nspid *id)
{
	struct nspid *ids;
	long index;

	if (hashmap__find(&watch->index, id->tid, &index)) {
		watch->ids[index] = *id;
		return;
	}

	ids = array__grow(watch->ids, watch->nr, sizeof(*ids));
	if (!ids)
		return;
	watch->ids = ids;
	if (!hashmap__add(&watch->index, id->tid, watch->nr))
		ids[watch->nr++] = *id;
}

/* True if @tid is in a container. */
static bool note(struct nspids_watch *watch, long tid)
{
	struct nspid id = { .tid = tid };
	struct stat status;
	char path[64];

	if (read_depth(tid, &id.inner_tid) < 2)
		return false;

	snprintf(path, sizeof(path), "/proc/%ld/ns/pid", tid);
	id.inode = stat(path, &status) ? 1 : status.st_ino;

	pthread_mutex_lock(&watch->lock);
	keep(watch, &id);
	pthread_mutex_unlock(&watch->lock);
	return true;
}

/* The threads of @pid; with 0, of all processes. */
static void note_all(struct nspids_watch *watch, long pid)
{
	char path[64] = "/proc";
	struct dirent *entry;
	DIR *dir;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%ld/task", pid);
	dir = opendir(path);
	if (!dir)
		return;

	while ((entry = readdir(dir))) {
		long id = strtol(entry->d_name, NULL, 10);

		if (id > 0 && id != pid && note(watch, id) && !pid)
			note_all(watch, id);
	}
	closedir(dir);
}

static long latest_id(void)
{
	FILE *fp = fopen("/proc/loadavg", "re");
	long id = 0;

	if (!fp)
		return 0;
	if (fscanf(fp, "%*s %*s %*s %*s %ld", &id) != 1)
		id = 0;
	fclose(fp);
	return id;
}

/* An id is taken before its thread is in /proc, so each is tried twice: @seen, then @done. */
static void note_new(struct nspids_watch *watch, long *done, long *seen, bool is_late)
{
	long latest = latest_id();

	if (*done < 0 || latest < *seen || latest - *done > MAX_TRIES) {
		note_all(watch, 0);
		*done = latest;
	} else {
		for (long id = (is_late ? *done : *seen) + 1; id <= latest; id++)
			note(watch, id);
		if (is_late)
			*done = *seen;
	}
	*seen = latest;
}

static void *run(void *arg)
{
	struct nspids_watch *watch = arg;
	long done = -1, seen = 0, period_us = MIN_PERIOD_US, slept_us = 0;

	while (!READ_ONCE(watch->stop)) {
		if (watch->sees_containers)
			note_new(watch, &done, &seen, slept_us >= PERIOD_US);

		period_us = min_t(long, period_us * 3 / 2, PERIOD_US);
		if (__atomic_load_n(&watch->job, __ATOMIC_ACQUIRE) &&
		    watch->job(watch->job_context))
			period_us = MIN_PERIOD_US;
		usleep(period_us);
		slept_us = slept_us % PERIOD_US + period_us;
	}
	return NULL;
}

struct nspids_watch *nspids_watch__start(struct evlist *evlist,
					 int (*write)(void *context, void *record, size_t size),
					 void *context)
{
	struct evsel *first = evlist__first(evlist);
	struct nspids_watch *watch;
	sigset_t all, old;
	u32 own_id = 0;
	int err;

	watch = calloc(1, sizeof(*watch));
	if (!watch)
		return NULL;

	/* The ids in /proc have to be those of our samples. */
	watch->sees_containers = read_depth(getpid(), &own_id) == 1;
	watch->writer = (struct clock_writer) {
		write, context, first->core.ids ? first->core.id[0] : 0,
	};
	pthread_mutex_init(&watch->lock, NULL);
	id_map__init(&watch->index);

	/* Signals are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&watch->thread, NULL, run, watch);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!err)
		return watch;

	free(watch);
	return NULL;
}

void nspids_watch__share_thread(struct nspids_watch *watch, bool (*job)(void *context),
				void *context)
{
	if (!watch)
		return;

	watch->job_context = context;
	__atomic_store_n(&watch->job, job, __ATOMIC_RELEASE);
}

bool nspids_watch__sees_containers(const struct nspids_watch *watch)
{
	return watch && watch->sees_containers;
}

u32 nspids_watch__find(struct nspids_watch *watch, u64 inode, u32 inner_tid)
{
	u32 tid = 0;

	if (!watch)
		return 0;

	pthread_mutex_lock(&watch->lock);
	for (size_t i = watch->nr; !tid && i--;) {
		const struct nspid *id = &watch->ids[i];

		if (id->inner_tid == inner_tid && (!inode || id->inode == inode))
			tid = id->tid;
	}
	pthread_mutex_unlock(&watch->lock);
	return tid;
}

int nspids_watch__end_file(struct nspids_watch *watch)
{
	int err;

	if (!watch)
		return 0;

	pthread_mutex_lock(&watch->lock);
	err = nspids__write(&watch->writer, watch->ids, watch->nr);
	pthread_mutex_unlock(&watch->lock);
	return err;
}

void nspids_watch__delete(struct nspids_watch *watch)
{
	if (!watch)
		return;

	WRITE_ONCE(watch->stop, true);
	pthread_join(watch->thread, NULL);
	hashmap__clear(&watch->index);
	free(watch->ids);
	free(watch);
}
