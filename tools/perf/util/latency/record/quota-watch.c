// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <api/fs/fs.h>
#include <clocks/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/clocks/record/host.h"
#include "quota-watch.h"
#include "spool.h"

#define READ_EVERY_NS	(100 * (s64)NSEC_PER_MSEC)
/* Looking for groups that have a quota is slower, and takes at most 1 part in this of the time. */
#define SEARCH_EVERY_NS	((s64)NSEC_PER_SEC)
#define SEARCH_PARTS	200

struct group {
	char *path;
	u64 quota_ns, period_ns, throttled_ns;
};

struct quota_watch {
	char root[PATH_MAX];
	struct group *groups;
	size_t nr_groups;
	s64 read_ns, next_search_ns;
};

static FILE *open_in(const char *directory, const char *name)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/%s", directory, name);
	return fopen(path, "re");
}

/* Returns how many numbers the file starts with, up to two. "max" and "-1" are none. */
static int read_numbers(const char *directory, const char *name, u64 *numbers)
{
	FILE *file = open_in(directory, name);
	long long values[2];
	int nr = file ? fscanf(file, "%lld %lld", &values[0], &values[1]) : 0;

	if (file)
		fclose(file);
	for (int i = 0; i < nr; i++)
		numbers[i] = values[i];
	return nr > 0 && values[0] > 0 ? nr : 0;
}

static u64 read_throttled_ns(const char *directory)
{
	FILE *file = open_in(directory, "cpu.stat");
	unsigned long long value;
	char name[64];
	u64 ns = 0;

	while (file && fscanf(file, "%63s %llu", name, &value) == 2) {
		if (!strcmp(name, "throttled_time"))
			ns = value;
		else if (!strcmp(name, "throttled_usec"))
			ns = value * NSEC_PER_USEC;
	}
	if (file)
		fclose(file);
	return ns;
}

/* Call @visit for @root and for each group below it. */
static void visit_groups(char *root, void (*visit)(const char *path, void *context),
			 void *context)
{
	FTS *tree = fts_open((char *[]) { root, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			visit(entry->fts_path, context);
	}
	if (tree)
		fts_close(tree);
}

static void add_if_limited(const char *path, void *context)
{
	struct quota_watch *watch = context;
	struct group *group;
	u64 us[3];

	if (read_numbers(path, "cpu.max", us) != 2 &&
	    !(read_numbers(path, "cpu.cfs_quota_us", us) &&
	      read_numbers(path, "cpu.cfs_period_us", us + 1)))
		return;

	group = array__push(watch->groups, watch->nr_groups);
	if (!group)
		return;
	*group = (struct group) {
		strdup(path), us[0] * NSEC_PER_USEC, us[1] * NSEC_PER_USEC, read_throttled_ns(path),
	};
	watch->nr_groups -= !group->path;
}

static void forget_groups(struct quota_watch *watch)
{
	while (watch->nr_groups)
		free(watch->groups[--watch->nr_groups].path);
}

struct quota_watch *quota_watch__new(void)
{
	struct quota_watch *watch = calloc(1, sizeof(*watch));

	if (watch && !cgroupfs_find_mountpoint(watch->root, sizeof(watch->root), "cpu"))
		return watch;
	free(watch);
	return NULL;
}

void quota_watch__delete(struct quota_watch *watch)
{
	if (watch) {
		forget_groups(watch);
		free(watch->groups);
	}
	free(watch);
}

struct tid_list {
	u32 *tids;
	size_t nr, room;
};

static void add_tids(const char *path, void *context)
{
	FILE *file = open_in(path, "cgroup.threads") ?: open_in(path, "tasks");
	struct tid_list *list = context;
	unsigned int tid;

	while (file && list->nr < list->room && fscanf(file, "%u", &tid) == 1)
		list->tids[list->nr++] = htole32(tid);
	if (file)
		fclose(file);
}

static void store(const struct quota_watch *watch, struct spool *spool, const struct group *group,
		  s64 now_ns, u64 throttled_ns)
{
	const char *path = group->path + strlen(watch->root);
	size_t len = strlen(*path ? path : "/");
	struct quota_record *record = spool__start(spool);
	struct tid_list list;

	if (!record)
		return;

	list = (struct tid_list) {
		.tids = (u32 *)(record + 1),
		.room = (SPOOL_BODY_MAX - sizeof(*record) - len) / sizeof(u32),
	};
	visit_groups(group->path, add_tids, &list);
	memcpy(list.tids + list.nr, *path ? path : "/", len);
	*record = (struct quota_record) {
		htole64(watch->read_ns), htole64(now_ns), htole64(throttled_ns),
		htole64(group->quota_ns), htole64(group->period_ns), htole32(list.nr), htole32(len),
	};
	spool__finish(spool, PERF_EVENT_UPDATE__QUOTA,
		      sizeof(*record) + list.nr * sizeof(u32) + len);
}

void quota_watch__store(struct quota_watch *watch, struct spool *spool, bool ends_file)
{
	s64 now_ns = clock_host__now(CLOCK_MONOTONIC_RAW), search_ns;

	if (!watch || (!ends_file && now_ns - watch->read_ns < READ_EVERY_NS))
		return;

	for (struct group *group = watch->groups; group < watch->groups + watch->nr_groups;
	     group++) {
		u64 throttled_ns = read_throttled_ns(group->path);

		if (throttled_ns > group->throttled_ns)
			store(watch, spool, group, clock_host__now(CLOCK_MONOTONIC_RAW),
			      throttled_ns - group->throttled_ns);
		group->throttled_ns = throttled_ns;
	}
	watch->read_ns = now_ns;
	if (now_ns < watch->next_search_ns)
		return;

	search_ns = clock_host__now(CLOCK_THREAD_CPUTIME_ID);
	forget_groups(watch);
	visit_groups(watch->root, add_if_limited, watch);
	search_ns = clock_host__now(CLOCK_THREAD_CPUTIME_ID) - search_ns;
	watch->next_search_ns = now_ns + max(SEARCH_EVERY_NS, SEARCH_PARTS * search_ns);
}
