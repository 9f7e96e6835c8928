// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/event.h>

#include "util/latency/model/ids.h"
#include "tasks.h"

/**
 * struct task - a thread
 * @pid: its process
 * @tid: its id
 * @name: empty if it is not known
 * @gone_ns: when it was found not to exist, or 0
 * @has_exited: it is a leader, and stays for the sake of its other threads
 * @nr_others: if it is a leader, how many those are
 * @maps: if it is a leader, the records of its maps, oldest first and without their ids
 * @maps_size: their bytes
 */
struct task {
	u32 pid, tid;
	char name[16];
	s64 gone_ns;
	bool has_exited;
	size_t nr_others;
	void *maps;
	size_t maps_size;
};

struct tasks {
	struct hashmap by_tid;
};

struct tasks *tasks__new(void)
{
	struct tasks *tasks = malloc(sizeof(*tasks));

	if (tasks)
		id_map__init(&tasks->by_tid);
	return tasks;
}

static void task__delete(struct task *task)
{
	free(task->maps);
	free(task);
}

void tasks__delete(struct tasks *tasks)
{
	struct hashmap *by_tid = tasks ? &tasks->by_tid : NULL;
	struct hashmap_entry *entry;
	size_t bucket;

	if (!tasks)
		return;
	hashmap__for_each_entry(by_tid, entry, bucket)
		task__delete(entry->pvalue);
	hashmap__clear(by_tid);
	free(tasks);
}

static struct task *find(const struct tasks *tasks, u32 tid)
{
	struct task *task = NULL;

	hashmap__find(&tasks->by_tid, tid, &task);
	return task;
}

/* Returns the leader that @task had, if that is another thread. */
static struct task *forget(struct tasks *tasks, struct task *task)
{
	struct task *leader = task->pid != task->tid ? find(tasks, task->pid) : NULL;

	if (leader && leader->nr_others)
		leader->nr_others--;
	hashmap__delete(&tasks->by_tid, task->tid, NULL, NULL);
	task__delete(task);
	return leader;
}

/* NULL: out of memory. */
static struct task *findnew(struct tasks *tasks, u32 pid, u32 tid)
{
	struct task *task = find(tasks, tid), *leader;

	if (task && task->pid == pid)
		return task;
	if (task)
		forget(tasks, task);

	leader = pid != tid ? findnew(tasks, pid, pid) : NULL;
	task = pid == tid || leader ? calloc(1, sizeof(*task)) : NULL;
	if (!task || hashmap__add(&tasks->by_tid, tid, task)) {
		free(task);
		return NULL;
	}
	task->pid = pid;
	task->tid = tid;
	if (leader)
		leader->nr_others++;
	return task;
}

static int apply_fork(struct tasks *tasks, const struct perf_record_fork *record)
{
	struct task *child = find(tasks, record->tid), *parent;

	/* A synthesized one comes with a name and maps of its own. */
	if (record->header.misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;
	if (child)
		forget(tasks, child);
	child = findnew(tasks, record->pid, record->tid);
	if (!child)
		return -ENOMEM;

	parent = find(tasks, record->ptid);
	if (parent && parent != child)
		memcpy(child->name, parent->name, sizeof(child->name));
	parent = record->pid != record->ppid ? find(tasks, record->ppid) : NULL;
	if (!parent || !parent->maps_size)
		return 0;
	child->maps = memdup(parent->maps, parent->maps_size);
	child->maps_size = child->maps ? parent->maps_size : 0;
	return child->maps ? 0 : -ENOMEM;
}

static void apply_exit(struct tasks *tasks, u32 tid)
{
	struct task *task = find(tasks, tid);

	if (!task)
		return;
	task->has_exited = true;
	while (task && task->has_exited && !task->nr_others)
		task = forget(tasks, task);
}

static int apply_name(struct tasks *tasks, const struct perf_record_comm *record)
{
	struct task *task = findnew(tasks, record->pid, record->tid);

	if (!task)
		return -ENOMEM;
	scnprintf(task->name, sizeof(task->name), "%.15s", record->comm);
	task->has_exited = false;
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		task->maps_size = 0;
	return 0;
}

/* No record tells of munmap(), so a map stays until a new one covers it. */
static int apply_map(struct tasks *tasks, const struct perf_record_mmap2 *record)
{
	size_t size = offsetof(struct perf_record_mmap2, filename) +
		      round_up(strlen(record->filename) + 1, sizeof(u64));
	struct task *task = findnew(tasks, record->pid, record->pid);
	void *maps = task ? realloc(task->maps, task->maps_size + size) : NULL;
	struct perf_record_mmap2 *map;
	size_t kept = 0, old_size;

	if (!maps)
		return -ENOMEM;

	for (size_t at = 0; at < task->maps_size; at += old_size) {
		map = maps + at;
		old_size = map->header.size;
		if (map->start >= record->start &&
		    map->start + map->len <= record->start + record->len)
			continue;
		if (kept < at)
			memmove(maps + kept, map, old_size);
		kept += old_size;
	}
	map = memcpy(maps + kept, record, size);
	map->header.size = size;
	task->maps = maps;
	task->maps_size = kept + size;
	return 0;
}

bool tasks__wants(const union perf_event *record)
{
	u32 type = record->header.type;

	return type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	       (type == PERF_RECORD_MMAP2 &&
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER);
}

int tasks__apply(struct tasks *tasks, const union perf_event *record)
{
	switch (record->header.type) {
	case PERF_RECORD_COMM:
		return apply_name(tasks, &record->comm);
	case PERF_RECORD_FORK:
		return apply_fork(tasks, &record->fork);
	case PERF_RECORD_EXIT:
		apply_exit(tasks, record->fork.tid);
		return 0;
	default:
		return record->header.misc & PERF_RECORD_MISC_MMAP_DATA ? 0 :
		       apply_map(tasks, &record->mmap2);
	}
}

void tasks__prune(struct tasks *tasks, s64 now_ns, s64 oldest_ns)
{
	struct hashmap *by_tid = &tasks->by_tid;
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(by_tid, entry, next, bucket) {
		struct task *task = entry->pvalue;

		if (!task->tid || !kill(task->tid, 0) || errno != ESRCH)
			task->gone_ns = 0;
		else if (!task->gone_ns)
			task->gone_ns = now_ns;
		else if (task->gone_ns < oldest_ns)
			forget(tasks, task);
	}
}

static void write_record(union perf_event *record, size_t id_size, FILE *out)
{
	memset((void *)record + record->header.size, 0, id_size);
	record->header.size += id_size;
	fwrite(record, record->header.size, 1, out);
}

void tasks__write(const struct tasks *tasks, size_t id_size, FILE *out)
{
	const struct hashmap *by_tid = &tasks->by_tid;
	struct hashmap_entry *entry;
	size_t bucket, size;
	struct {
		union perf_event record;
		u64 ids[8];
	} room;

	hashmap__for_each_entry(by_tid, entry, bucket) {
		const struct task *task = entry->pvalue;

		room.record.comm = (struct perf_record_comm) {
			{ PERF_RECORD_COMM, 0, sizeof(room.record.comm) }, task->pid, task->tid, "",
		};
		memcpy(room.record.comm.comm, task->name, sizeof(task->name));
		if (*task->name)
			write_record(&room.record, id_size, out);

		for (size_t at = 0; at < task->maps_size; at += size) {
			size = ((const struct perf_event_header *)(task->maps + at))->size;
			memcpy(&room, task->maps + at, size);
			room.record.mmap2.pid = task->pid;
			room.record.mmap2.tid = task->pid;
			write_record(&room.record, id_size, out);
		}
	}
}
