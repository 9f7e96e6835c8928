// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/event.h>

#include "util/latency/model/ids.h"
#include "cfi.h"
#include "code-maps.h"

/* Files that nobody maps are kept for the next process, until there are this many. */
#define MAX_UNUSED_FILES	128
/* Processes whose exit was missed are looked for after so many new ones. */
#define SWEEP_PERIOD		4096
#define MAX_REFRESH_NS		(64 * NSEC_PER_SEC)

/* A file is known by its build ID, or else by its inode. */
struct file_key {
	u8 id[20], id_size;
	u64 inode, generation;
	const char *path;
};

struct code_file {
	struct file_key key;
	struct cfi *cfi;
	size_t nr_users;
	char path[];
};

struct mapping {
	u64 start, end, offset;
	/* NULL for anonymous memory. */
	struct code_file *file;
	bool was_opened;
};

struct process {
	/* In order of address, and none overlaps another. */
	struct mapping *at;
	size_t nr;
	u32 parent;
	bool was_gone;
	u64 next_refresh_ns, refresh_period_ns;
};

struct code_maps {
	struct hashmap processes, files;
	size_t nr_unused_files, nr_unswept;
};

static size_t hash_key(long key, void *context __maybe_unused)
{
	return str_hash(((struct file_key *)key)->path);
}

static bool is_same_key(long left, long right, void *context __maybe_unused)
{
	const struct file_key *a = (void *)left, *b = (void *)right;

	return a->inode == b->inode && a->generation == b->generation &&
	       !memcmp(a->id, b->id, sizeof(a->id)) && !strcmp(a->path, b->path);
}

struct code_maps *code_maps__new(void)
{
	struct code_maps *maps = calloc(1, sizeof(*maps));

	if (maps) {
		id_map__init(&maps->processes);
		hashmap__init(&maps->files, hash_key, is_same_key, NULL);
	}
	return maps;
}

static void count_user(struct code_maps *maps, const struct mapping *mapping, int change)
{
	struct code_file *file = mapping->file;

	if (file) {
		maps->nr_unused_files -= !file->nr_users;
		file->nr_users += change;
		maps->nr_unused_files += !file->nr_users;
	}
}

static void drop_unused_files(struct code_maps *maps)
{
	struct hashmap *files = &maps->files;
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(files, entry, next, bucket) {
		struct code_file *file = entry->pvalue;

		if (!file->nr_users) {
			hashmap__delete(files, &file->key, NULL, NULL);
			cfi__delete(file->cfi);
			free(file);
		}
	}
	maps->nr_unused_files = 0;
}

static void drop_mappings(struct code_maps *maps, struct process *process)
{
	while (process->nr)
		count_user(maps, &process->at[--process->nr], -1);
	process->next_refresh_ns = 0;
}

static void drop_process(struct code_maps *maps, u32 pid)
{
	struct process *process;

	if (!hashmap__delete(&maps->processes, pid, NULL, &process))
		return;
	drop_mappings(maps, process);
	free(process->at);
	free(process);
}

/* A process that has just ended may still have samples in the rings, so it gets a second look. */
static void sweep_processes(struct code_maps *maps)
{
	struct hashmap *processes = &maps->processes;
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(processes, entry, next, bucket) {
		struct process *process = entry->pvalue;
		bool is_gone = kill(entry->key, 0) && errno == ESRCH;

		if (is_gone && process->was_gone)
			drop_process(maps, entry->key);
		else
			process->was_gone = is_gone;
	}
	maps->nr_unswept = 0;
}

void code_maps__delete(struct code_maps *maps)
{
	struct hashmap_entry *entry, *next;
	struct hashmap *processes;
	size_t bucket;

	if (!maps)
		return;

	processes = &maps->processes;
	hashmap__for_each_entry_safe(processes, entry, next, bucket)
		drop_process(maps, entry->key);
	drop_unused_files(maps);
	hashmap__clear(processes);
	hashmap__clear(&maps->files);
	free(maps);
}

static struct process *findnew_process(struct code_maps *maps, u32 pid)
{
	struct process *process;

	if (hashmap__find(&maps->processes, pid, &process))
		return process;
	maps->nr_unswept++;
	process = calloc(1, sizeof(*process));
	if (process && !hashmap__add(&maps->processes, pid, process))
		return process;
	free(process);
	return NULL;
}

/* The file that is mapped at @start, or NULL if there is none to read. */
static struct code_file *findnew_file(struct code_maps *maps, const struct file_key *key, u64 start)
{
	/* A 32-bit process has another vDSO than a 64-bit perf. */
	bool is_our_vdso = !strcmp(key->path, "[vdso]") && sizeof(long) == (start >> 32 ? 8 : 4);
	struct code_file *file;

	if (!is_our_vdso && (*key->path != '/' || !strcmp(key->path, "//anon")))
		return NULL;
	if (hashmap__find(&maps->files, key, &file))
		return file;

	file = calloc(1, sizeof(*file) + strlen(key->path) + 1);
	if (!file)
		return NULL;
	file->key = *key;
	file->key.path = memcpy(file->path, key->path, strlen(key->path));
	if (hashmap__add(&maps->files, &file->key, file)) {
		free(file);
		return NULL;
	}
	maps->nr_unused_files++;
	return file;
}

/* The index of the first mapping that ends above @address. */
static size_t first_above(const struct process *process, u64 address)
{
	size_t low = 0, high = process->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (process->at[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Put @mapping in the place of what it overlaps. */
static void add_mapping(struct code_maps *maps, struct process *process, struct mapping mapping)
{
	struct mapping *at = realloc(process->at, (process->nr + 2) * sizeof(*at)), pieces[3];
	size_t first, end, nr = 0;

	if (!at)
		return;
	process->at = at;
	first = first_above(process, mapping.start);
	for (end = first; end < process->nr && at[end].start < mapping.end;)
		count_user(maps, &at[end++], -1);

	if (first < end && at[first].start < mapping.start) {
		pieces[nr] = at[first];
		pieces[nr++].end = mapping.start;
	}
	pieces[nr++] = mapping;
	if (first < end && at[end - 1].end > mapping.end) {
		pieces[nr] = at[end - 1];
		pieces[nr].offset += mapping.end - pieces[nr].start;
		pieces[nr++].start = mapping.end;
	}

	memmove(at + first + nr, at + end, (process->nr - end) * sizeof(*at));
	memcpy(at + first, pieces, nr * sizeof(*at));
	process->nr += nr - (end - first);
	while (nr)
		count_user(maps, &pieces[--nr], 1);
}

static void add_record(struct code_maps *maps, const struct perf_record_mmap2 *record)
{
	struct process *process = findnew_process(maps, record->pid);
	struct file_key key = { .path = record->filename };

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		key.id_size = min_t(size_t, record->build_id_size, sizeof(key.id));
		memcpy(key.id, record->build_id, key.id_size);
	} else {
		key.inode = record->ino;
		key.generation = record->ino_generation;
	}
	if (process)
		add_mapping(maps, process, (struct mapping) {
			.start = record->start, .end = record->start + record->len,
			.offset = record->pgoff, .file = findnew_file(maps, &key, record->start),
		});
}

bool code_maps__wants(const union perf_event *record)
{
	u16 misc = record->header.misc;

	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
		       !(misc & PERF_RECORD_MISC_MMAP_DATA);
	case PERF_RECORD_COMM:
		return misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		/* The flag marks a fork that perf has made up for a running process. */
		return record->fork.pid == record->fork.tid && !(misc & PERF_RECORD_MISC_FORK_EXEC);
	default:
		return false;
	}
}

void code_maps__update(struct code_maps *maps, const union perf_event *record)
{
	u32 type = record->header.type;
	struct process *parent, *child;

	if (maps->nr_unswept > SWEEP_PERIOD)
		sweep_processes(maps);
	if (maps->nr_unused_files > MAX_UNUSED_FILES)
		drop_unused_files(maps);
	if (type == PERF_RECORD_MMAP2) {
		add_record(maps, &record->mmap2);
		return;
	}

	if (type == PERF_RECORD_COMM) {
		if (hashmap__find(&maps->processes, record->comm.pid, &child))
			drop_mappings(maps, child);
		return;
	}

	drop_process(maps, record->fork.pid);
	child = type == PERF_RECORD_FORK ? findnew_process(maps, record->fork.pid) : NULL;
	if (!child)
		return;
	child->parent = record->fork.ppid;
	if (!hashmap__find(&maps->processes, child->parent, &parent))
		return;
	for (size_t i = 0; i < parent->nr; i++)
		add_mapping(maps, child, parent->at[i]);
}

/* What the records have said is kept, since /proc tells of a later time. */
static bool add_missing(struct code_maps *maps, struct process *process, FILE *list)
{
	char line[PATH_MAX + 128], rights[5];
	bool has_added = false;

	while (fgets(line, sizeof(line), list)) {
		struct mapping mapping = { };
		struct file_key key = { };
		int name = 0;
		size_t above;

		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping.start, &mapping.end, rights, &mapping.offset, &key.inode,
			   &name) != 5 || rights[2] != 'x')
			continue;
		above = first_above(process, mapping.start);
		if (above < process->nr && process->at[above].start < mapping.end)
			continue;
		key.path = line + name;
		mapping.file = findnew_file(maps, &key, mapping.start);
		add_mapping(maps, process, mapping);
		has_added = true;
	}
	return has_added;
}

bool code_maps__refresh(struct code_maps *maps, u32 pid, u32 tid, u64 time_ns)
{
	struct process *process = findnew_process(maps, pid);
	bool has_added = false;
	char path[48];
	FILE *list;

	if (!process || time_ns < process->next_refresh_ns)
		return false;

	/* The main thread's list is empty once that thread has left. */
	snprintf(path, sizeof(path), "/proc/%u/task/%u/maps", pid, tid);
	list = fopen(path, "re");
	if (list) {
		has_added = add_missing(maps, process, list);
		fclose(list);
	}
	process->refresh_period_ns = clamp(has_added ? 0 : 2 * process->refresh_period_ns,
					   (u64)NSEC_PER_SEC, (u64)MAX_REFRESH_NS);
	process->next_refresh_ns = time_ns + process->refresh_period_ns;
	return has_added;
}

/* Any user may have put anything at @path since, so only a regular file is really opened. */
static struct cfi *read_file(const char *path, const struct file_key *key)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct cfi *cfi = NULL;
	struct stat status;
	char link[32];

	if (handle < 0)
		return NULL;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (!key->inode || status.st_ino == key->inode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		cfi = cfi__read(fd, key->id, key->id_size);
		close(fd);
	}
	close(handle);
	return cfi;
}

/* The file may be deleted, or in a container that only the parent is still in. */
static struct cfi *open_mapping(u32 pid, u32 parent, const struct mapping *mapping)
{
	const struct file_key *key = &mapping->file->key;
	char mapped[80], exe[32], in_root[PATH_MAX + 32], in_parent[PATH_MAX + 32];
	bool can_check = key->inode || key->id_size;

	if (!strcmp(key->path, "[vdso]"))
		return cfi__read_vdso();

	snprintf(mapped, sizeof(mapped), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
		 mapping->start, mapping->end);
	snprintf(in_root, sizeof(in_root), "/proc/%u/root%s", pid, key->path);
	snprintf(exe, sizeof(exe), "/proc/%u/exe", pid);
	snprintf(in_parent, sizeof(in_parent), "/proc/%u/root%s", parent, key->path);
	return read_file(mapped, key) ?: read_file(in_root, key) ?: read_file(key->path, key) ?:
	       can_check ? read_file(exe, key) ?: read_file(in_parent, key) : NULL;
}

bool code_maps__find(struct code_maps *maps, u32 pid, u64 address, struct code_place *place)
{
	struct process *process;
	struct mapping *mapping;
	size_t i;

	if (!hashmap__find(&maps->processes, pid, &process))
		return false;
	i = first_above(process, address);
	if (i == process->nr || process->at[i].start > address)
		return false;

	mapping = &process->at[i];
	if (mapping->file && !mapping->file->cfi && !mapping->was_opened) {
		mapping->was_opened = true;
		mapping->file->cfi = open_mapping(pid, process->parent, mapping);
	}
	place->cfi = mapping->file ? mapping->file->cfi : NULL;
	place->offset = address - mapping->start + mapping->offset;
	return true;
}
