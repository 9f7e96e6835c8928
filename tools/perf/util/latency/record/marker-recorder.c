// SPDX-License-Identifier: GPL-2.0
/*
 * Each user gets an arena of their own, and no process inherits a descriptor that it could
 * map. So a program that runs as another user cannot see or change our user's markers.
 */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/threadmap.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/target.h"
#include "util/clocks/record/collector.h"
#include "arena.h"
#include "family.h"
#include "marker-event.h"
#include "marker-recorder.h"
#include "marker-socket.h"

/* With so many markers in one pass, coming back soon keeps a program in few, warm chunks. */
#define BUSY_MARKERS	4096
/* Each arena holds a descriptor to the end, so the workload cannot add more than this. */
#define MAX_LATE_ARENAS	256
#define NO_USER		((uid_t)-1)

struct marker_recorder {
	struct arena_entry {
		struct marker_arena *arena;
		/* The user whom we made it for, or NO_USER if a program made it. */
		uid_t uid;
	} *arenas;
	size_t nr_arenas, max_arenas;
	struct marker_event *event;
	struct marker_writer *writer;
	struct family *family;
	struct target *target;
	int workload_fd, socket_fd;
	int attach_error;
};

/* Returns a copy of @fd that survives exec(), away from the numbers that programs use; or -1. */
static int bequeath(int fd)
{
	int copy = fcntl(fd, F_DUPFD, PERF_MARKER_FD);

	return copy < 0 ? fcntl(fd, F_DUPFD, STDERR_FILENO + 1) : copy;
}

static void enable(struct marker_arena *arena)
{
	marker_arena__enable(arena, PERF_MARKER__COUNTER && clock_collector__tracks_counter() ?
				    PERF_MARKER__COUNTER : PERF_MARKER_RAW);
}

static bool has_arena(const struct marker_recorder *recorder, u64 inode)
{
	for (size_t i = 0; i < recorder->nr_arenas; i++) {
		if (marker_arena__inode(recorder->arenas[i].arena) == inode)
			return true;
	}
	return false;
}

/* Open the arena at @path, or make one for @uid. Returns an ERR_PTR() on failure. */
static struct marker_arena *add_arena(struct marker_recorder *recorder, const char *path, uid_t uid)
{
	struct arena_entry *entry;
	struct marker_arena *arena;

	if (recorder->nr_arenas == recorder->max_arenas)
		return ERR_PTR(-EMFILE);
	arena = marker_arena__open(path, recorder->nr_arenas + 1);
	if (IS_ERR(arena))
		return arena;

	entry = array__push(recorder->arenas, recorder->nr_arenas);
	if (!entry) {
		marker_arena__close(arena);
		return ERR_PTR(-ENOMEM);
	}
	*entry = (struct arena_entry) { arena, uid };
	if (recorder->writer)
		enable(arena);
	return arena;
}

/* The workload inherits an O_PATH descriptor. To open that, it has to be our user still. */
static int offer_arena(struct marker_recorder *recorder)
{
	struct marker_arena *arena = add_arena(recorder, NULL, geteuid());
	char text[96], self[16] = "";
	int fd;

	if (IS_ERR(arena))
		return PTR_ERR(arena);

	fd = marker_arena__reopen(arena, O_PATH);
	if (fd < 0)
		return -errno;
	recorder->workload_fd = bequeath(fd);
	close(fd);
	if (recorder->workload_fd < 0 || readlink("/proc/self", self, sizeof(self) - 1) < 0)
		return -errno;

	scnprintf(text, sizeof(text), "%" PRIu64 ":-1:/proc/%s/fd/%d", marker_arena__inode(arena),
		  self, recorder->workload_fd);
	return setenv(PERF_MARKER_ENV, text, 1) ? -errno : 0;
}

struct marker_recorder *marker_recorder__new(bool forks)
{
	const char *inherited = getenv(PERF_MARKER_ENV);
	struct marker_recorder *recorder;
	char buf[STRERR_BUFSIZE];
	int err;

	if (inherited && !strcmp(inherited, "off"))
		return NULL;

	recorder = malloc(sizeof(*recorder));
	if (recorder)
		*recorder = (struct marker_recorder) {
			.max_arenas = SIZE_MAX, .workload_fd = -1, .socket_fd = -1,
		};
	err = !recorder ? -ENOMEM : forks ? offer_arena(recorder) : 0;
	if (err) {
		pr_warning("[ perf record: markers are not collected: %s ]\n",
			   str_error_r(-err, buf, sizeof(buf)));
		marker_recorder__delete(recorder);
		return NULL;
	}

	if (forks)
		recorder->event = marker_event__new(bequeath);
	return recorder;
}

static void attach(void *context, pid_t pid, const char *path)
{
	struct marker_recorder *recorder = context;
	char buf[STRERR_BUFSIZE];
	struct stat status;
	int err = stat(path, &status) ? -errno : S_ISREG(status.st_mode) ? 0 : -EINVAL;

	if (!err && !has_arena(recorder, status.st_ino))
		err = PTR_ERR_OR_ZERO(add_arena(recorder, path, NO_USER));

	/* The processes of a server tend to fail alike, and one message is enough. */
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

		/* The threads of a process follow each other, and have the same maps. */
		scnprintf(path, sizeof(path), "/proc/%d/task/%d", last, tid);
		if (tid > 0 && access(path, F_OK)) {
			marker_arena__find(tid, attach, recorder);
			last = tid;
		}
	}
}

int marker_recorder__start(struct marker_recorder *recorder, struct evlist *evlist,
			   struct target *target, struct marker_writer *writer)
{
	recorder->writer = writer;
	recorder->target = target;
	recorder->family = family__new(evlist);
	recorder->socket_fd = recorder->family ? marker_socket__open() : -1;
	marker_event__map(recorder->event);
	if (recorder->nr_arenas)
		enable(recorder->arenas[0].arena);

	if (target__has_task(target))
		attach_to_tasks(recorder, evlist->core.threads);
	else if (target__has_cpu(target))
		attach_to_all(recorder);
	recorder->max_arenas = recorder->nr_arenas + MAX_LATE_ARENAS;
	return recorder->socket_fd;
}

/* A program of the workload that has not reached us makes its own arena, which is off. */
static void see_mapping(void *context, pid_t pid, u64 inode, const char *name)
{
	struct marker_recorder *recorder = context;

	if (strcmp(name, MARKER_ARENA_NAME) || has_arena(recorder, inode))
		return;
	marker_writer__add_losses(recorder->writer, 0, MARKER_FLAG_MISSED);
	marker_arena__find(pid, attach, recorder);
}

static int grant(void *context, pid_t pid, uid_t uid)
{
	struct marker_recorder *recorder = context;
	struct marker_arena *arena = NULL;

	/* The program may have been forked a moment ago. */
	family__update(recorder->family, see_mapping, recorder);
	if (!pid || !(target__has_cpu(recorder->target) || family__has(recorder->family, pid)))
		return -1;

	for (size_t i = 0; i < recorder->nr_arenas; i++) {
		if (recorder->arenas[i].uid == uid)
			arena = recorder->arenas[i].arena;
	}
	arena = arena ?: add_arena(recorder, NULL, uid);
	return IS_ERR(arena) ? -1 : marker_arena__reopen(arena, O_RDWR);
}

bool marker_recorder__collect(struct marker_recorder *recorder, struct nspids_watch *nspids,
			      bool is_last)
{
	u64 nr_before = marker_writer__count(recorder->writer);
	bool is_busy = recorder->family && family__update(recorder->family, see_mapping, recorder);

	if (recorder->socket_fd >= 0)
		marker_socket__serve(recorder->socket_fd, grant, recorder);

	marker_event__drain(recorder->event, recorder->writer);
	for (size_t i = 0; i < recorder->nr_arenas; i++) {
		marker_arena__drain(recorder->arenas[i].arena, recorder->writer, nspids, is_last);
		enable(recorder->arenas[i].arena);
	}
	return is_busy || marker_writer__count(recorder->writer) - nr_before >= BUSY_MARKERS;
}

void marker_recorder__delete(struct marker_recorder *recorder)
{
	if (!recorder)
		return;

	if (recorder->socket_fd >= 0)
		close(recorder->socket_fd);
	if (recorder->workload_fd >= 0)
		close(recorder->workload_fd);
	for (size_t i = 0; i < recorder->nr_arenas; i++)
		marker_arena__close(recorder->arenas[i].arena);
	marker_event__delete(recorder->event);
	family__delete(recorder->family);
	free(recorder->arenas);
	free(recorder);
}
