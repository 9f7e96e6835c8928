// SPDX-License-Identifier: GPL-2.0
/*
 * No record has a thread's id inside its container, so it has to be read from /proc
 * while the thread lives. The kernel hands out ids in order, and /proc/loadavg has the
 * latest, so one look at that file shows which ids are new.
 */
#include <dirent.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>

#include "util/clocks/record/host.h"
#include "util/latency/model/ids.h"
#include "nspids-watch.h"
#include "spool.h"

/* An id is taken before its thread shows in /proc, so each is tried again after this time. */
#define RETRY_NS	(15 * (s64)NSEC_PER_MSEC)
/* With more new ids than this, listing /proc is cheaper than trying each. */
#define MAX_TRIES	4096

struct known_thread {
	struct nspid id;
	/* The last update in which it was alive. */
	u64 update;
	bool is_stored;
};

struct nspids_watch {
	bool sees_containers, has_news;
	u64 nr_updates;
	/* The ids up to these have been tried once, and twice. */
	long tried, retried;
	s64 retried_ns;
	struct known_thread *threads;
	size_t nr_threads;
	/* Indexes into @threads, by tid and by inner_key(). */
	struct hashmap by_tid, by_inner;
};

/* No id takes more than 22 bits. */
static long inner_key(u64 inode, u32 inner_tid)
{
	return inode << 22 | inner_tid;
}

/* Returns in how many pid namespaces @tid is, or 0 if it is gone. */
static int read_inner_tid(long tid, u32 *inner_tid)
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

/* Remember @tid, and return true, if it is alive and in a container. */
static bool note(struct nspids_watch *watch, long tid)
{
	struct nspid id = { .tid = tid };
	struct known_thread *thread;
	struct stat status;
	char path[64];
	long index;

	if (read_inner_tid(tid, &id.inner_tid) < 2)
		return false;
	snprintf(path, sizeof(path), "/proc/%ld/ns/pid", tid);
	id.inode = stat(path, &status) ? NSPID_UNKNOWN_INODE : status.st_ino;

	if (!hashmap__find(&watch->by_tid, tid, &index)) {
		index = watch->nr_threads;
		if (!array__push(watch->threads, watch->nr_threads) ||
		    hashmap__add(&watch->by_tid, tid, index))
			return false;
	}

	/* The namespace of a thread that is exiting cannot be read any more. */
	thread = &watch->threads[index];
	if (thread->id.inner_tid != id.inner_tid ||
	    (thread->id.inode != id.inode && id.inode != NSPID_UNKNOWN_INODE)) {
		*thread = (struct known_thread) { .id = id };
		watch->has_news = true;
	}
	thread->update = watch->nr_updates;
	hashmap__set(&watch->by_inner, inner_key(id.inode, id.inner_tid), index, NULL, NULL);
	hashmap__set(&watch->by_inner, inner_key(0, id.inner_tid), index, NULL, NULL);
	return true;
}

/* Note the threads of @pid, or of all processes if it is 0. */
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

void nspids_watch__update(struct nspids_watch *watch)
{
	s64 now_ns = clock_host__now(CLOCK_MONOTONIC);
	bool retries = now_ns - watch->retried_ns >= RETRY_NS;
	long latest;

	if (!watch->sees_containers)
		return;

	latest = latest_id();
	if (!watch->nr_updates++ || latest < watch->tried || latest - watch->retried > MAX_TRIES) {
		note_all(watch, 0);
		watch->retried = latest;
	} else {
		for (long id = (retries ? watch->retried : watch->tried) + 1; id <= latest; id++)
			note(watch, id);
		if (retries) {
			watch->retried = watch->tried;
			watch->retried_ns = now_ns;
		}
	}
	watch->tried = latest;
}

bool nspids_watch__rescan(struct nspids_watch *watch)
{
	if (watch->sees_containers)
		note_all(watch, 0);
	return watch->sees_containers;
}

s32 nspids_watch__find(struct nspids_watch *watch, u64 inode, u32 inner_tid)
{
	struct known_thread *thread;
	long index;

	if (!hashmap__find(&watch->by_inner, inner_key(inode, inner_tid), &index))
		return 0;

	/* Ids and inodes are reused, so only a fresh look shows that this is still the thread. */
	thread = &watch->threads[index];
	if (thread->update != watch->nr_updates && !note(watch, thread->id.tid))
		return 0;
	return thread->id.inner_tid == inner_tid && (!inode || thread->id.inode == inode) ?
	       thread->id.tid : 0;
}

void nspids_watch__store(struct nspids_watch *watch, struct spool *spool, bool ends_file)
{
	size_t i = 0;

	while (watch->has_news) {
		struct nspid *ids = spool__start(spool);
		size_t nr = 0;

		if (!ids)
			break;
		for (; i < watch->nr_threads && nr < SPOOL_BODY_MAX / sizeof(*ids); i++) {
			const struct nspid *id = &watch->threads[i].id;

			if (watch->threads[i].is_stored || !id->tid)
				continue;
			watch->threads[i].is_stored = true;
			ids[nr++] = (struct nspid) {
				htole32(id->tid), htole32(id->inner_tid), htole64(id->inode),
			};
		}
		if (nr)
			spool__finish(spool, PERF_EVENT_UPDATE__NSPIDS, nr * sizeof(*ids));
		watch->has_news = i < watch->nr_threads;
	}

	for (i = 0; ends_file && i < watch->nr_threads; i++) {
		watch->threads[i].is_stored = false;
		watch->has_news = true;
	}
}

struct nspids_watch *nspids_watch__new(void)
{
	struct nspids_watch *watch = calloc(1, sizeof(*watch));
	u32 own_id = 0;

	if (!watch)
		return NULL;

	/* The ids in /proc have to be those of our samples. */
	watch->sees_containers = read_inner_tid(getpid(), &own_id) == 1;
	id_map__init(&watch->by_tid);
	id_map__init(&watch->by_inner);
	return watch;
}

void nspids_watch__delete(struct nspids_watch *watch)
{
	if (!watch)
		return;

	hashmap__clear(&watch->by_tid);
	hashmap__clear(&watch->by_inner);
	free(watch->threads);
	free(watch);
}
