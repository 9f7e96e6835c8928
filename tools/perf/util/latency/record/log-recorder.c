// SPDX-License-Identifier: GPL-2.0
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "log-recorder.h"

#ifdef HAVE_BPF_SKEL
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <linux/log2.h>
#include <linux/stringify.h>
#include <linux/time64.h>
#include <api/fs/fs.h>
#include <bpf/libbpf.h>

#include "util/bpf_skel/log_writes.h"
#include "util/clocks/record/host.h"
#include "bpf_skel/log_writes.skel.h"
#include "log-notes.h"
#include "spool.h"

#define RING_SIZE_PER_CPU	(1024 * 1024UL)
#define MIN_RING_SIZE		(4 * RING_SIZE_PER_CPU)
#define MAX_RING_SIZE		(32 * RING_SIZE_PER_CPU)
/* A log may be a symbolic link that moves on to another file. */
#define FIND_PERIOD_NS		(100 * (s64)NSEC_PER_MSEC)
#define MAX_LINKS		8
#define MAX_NOTE_SIZE		80
#define KERNEL_MINOR_BITS	20

struct log_recorder {
	const char *paths[LOG_WRITES_MAX_LOGS];
	u32 nr_logs;
	struct log_writes_bpf *skeleton;
	struct ring_buffer *ring;
	s64 mono_offset_ns, found_ns;
	/* The inode of each of the latest files, by its number. */
	u64 inodes[4 * LOG_WRITES_MAX_LOGS];
	u32 nr_files;
	u64 nr_lost;

	/* The record that is being filled, if @body is not NULL, and its last note. */
	struct spool *spool;
	u8 *body, *end;
	struct log_notes_head head;
	struct log_note last;
};

/* realpath() would lead out of /proc/PID/root, so only a link at the end of @path is followed. */
static const char *find_log(const char *given, struct log_target *log)
{
	char path[2 * PATH_MAX + 2], link[PATH_MAX], name[sizeof(log->name)] = "";
	struct stat file, directory;
	bool exists = !stat(given, &file);
	ssize_t size;

	if (exists ? !S_ISREG(file.st_mode) : errno != ENOENT)
		return exists ? "it is not a regular file" : strerror(errno);

	snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 1, given);
	for (int i = 0; i < MAX_LINKS && (size = readlink(path, link, sizeof(link))) > 0; i++) {
		const char *slash = *link == '/' ? NULL : strrchr(path, '/');
		size_t kept = slash ? slash + 1 - path : 0;

		scnprintf(path + kept, sizeof(path) - kept, "%.*s", (int)size, link);
	}
	scnprintf(name, sizeof(name), "%s", basename(path));
	if (!*given || stat(dirname(path), &directory))
		return "its directory does not exist";

	memcpy(log->name, name, sizeof(name));
	log->directory = directory.st_ino;
	if (exists && file.st_ino != log->inodes[0] && file.st_ino != log->inodes[1]) {
		log->inodes[1] = log->inodes[0];
		log->inodes[0] = file.st_ino;
	}
	if (exists)
		log->device = major(file.st_dev) << KERNEL_MINOR_BITS | minor(file.st_dev);
	return NULL;
}

int log_recorder__parse_option(const struct option *option, const char *path, int unset)
{
	struct log_recorder **recorder = option->value;
	struct log_target log = { };
	const char *fault = unset ? "it takes a file" : find_log(path, &log);

	*recorder = *recorder ?: calloc(1, sizeof(**recorder));
	if (!*recorder)
		fault = "out of memory";
	else if ((*recorder)->nr_logs == LOG_WRITES_MAX_LOGS)
		fault = "at most " __stringify(LOG_WRITES_MAX_LOGS) " logs can be given";
	if (fault) {
		pr_err("--log %s: %s.\n", path ?: "", fault);
		return -1;
	}
	(*recorder)->paths[(*recorder)->nr_logs++] = path;
	return 0;
}

static u32 file_of(struct log_recorder *recorder, const struct log_write *write)
{
	const u32 room = ARRAY_SIZE(recorder->inodes);

	for (u32 i = 1; write->offset && i <= min(recorder->nr_files, room); i++) {
		if (recorder->inodes[(recorder->nr_files - i) % room] == write->inode)
			return recorder->nr_files - i;
	}
	recorder->inodes[recorder->nr_files % room] = write->inode;
	return recorder->nr_files++;
}

static u8 *put(u8 *to, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to = value;
	return to + 1;
}

static u8 *put_signed(u8 *to, s64 value)
{
	return put(to, (u64)value << 1 ^ (value < 0 ? ~0ULL : 0));
}

static u8 *put_note(u8 *to, const struct log_note *note, const struct log_note *last)
{
	bool is_new_place = note->file != last->file || note->offset != last->offset + last->size;
	bool is_new_text = note->hash != last->hash || note->size != last->size;
	u64 hash = htole64(note->hash);

	*to++ = note->nr_lines << LOG_NOTE_LINES_SHIFT | (is_new_place ? LOG_NOTE_NEW_PLACE : 0) |
		(is_new_text ? LOG_NOTE_NEW_TEXT : 0);
	to = put_signed(to, note->tick - last->tick);
	to = put(to, note->nr_ticks);
	to = put_signed(to, (s64)note->tid - last->tid);
	if (is_new_place)
		to = put_signed(put(to, note->file), note->offset - last->offset);
	if (is_new_text)
		to = mempcpy(put(to, note->size), &hash, LOG_NOTE_HASH_SIZE);
	return to;
}

static void finish_record(struct log_recorder *recorder)
{
	u64 nr_lost = READ_ONCE(recorder->skeleton->bss->nr_lost);
	const struct log_notes_head *head = &recorder->head;
	struct log_notes_head stored = {
		htole64(head->first_ns), htole64(head->last_ns), htole32(head->nr_notes),
		htole32(nr_lost - recorder->nr_lost),
	};

	if (!recorder->body)
		return;
	memcpy(recorder->body, &stored, sizeof(stored));
	spool__finish(recorder->spool, PERF_EVENT_UPDATE__LOG_NOTES,
		      recorder->end - recorder->body);
	recorder->body = NULL;
	recorder->nr_lost = nr_lost;
}

static int add_write(void *context, void *data, size_t size)
{
	struct log_recorder *recorder = context;
	const struct log_write *write = data;
	const char *text = data + sizeof(*write);
	struct log_notes_head *head = &recorder->head;
	s64 start_ns = write->start_ns + recorder->mono_offset_ns;
	struct log_note note = {
		.hash = log_note__hash(text, size - sizeof(*write)), .offset = write->offset,
		.tick = start_ns / LOG_NOTE_TICK_NS, .tid = write->tid, .size = write->size,
		.nr_ticks = min_t(u64, (write->end_ns - write->start_ns) / LOG_NOTE_TICK_NS,
				  UINT32_MAX),
		.file = file_of(recorder, write),
		.nr_lines = log_note__count_lines(text, size - sizeof(*write)),
	};

	if (recorder->body && recorder->end - recorder->body > SPOOL_BODY_MAX - MAX_NOTE_SIZE)
		finish_record(recorder);
	if (!recorder->body) {
		recorder->body = spool__start(recorder->spool);
		if (!recorder->body) {
			__sync_fetch_and_add(&recorder->skeleton->bss->nr_lost, 1);
			return 0;
		}
		recorder->end = recorder->body + sizeof(*head);
		recorder->last = (struct log_note) { };
		*head = (struct log_notes_head) { .first_ns = start_ns, .last_ns = start_ns };
	}

	recorder->end = put_note(recorder->end, &note, &recorder->last);
	recorder->last = note;
	head->first_ns = min(head->first_ns, start_ns);
	head->last_ns = max(head->last_ns, start_ns);
	head->nr_notes++;
	return 0;
}

/* Returns 0 or a negative errno. */
static int load(struct log_recorder *recorder)
{
	unsigned long ring_size = RING_SIZE_PER_CPU * max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
	struct log_writes_bpf *skeleton = log_writes_bpf__open();
	struct stat namespace;
	int err;

	recorder->skeleton = skeleton;
	if (!skeleton || stat("/proc/self/ns/pid", &namespace))
		return -errno;

	/* libbpf finds tracepoints there. */
	tracefs__mount();
	skeleton->bss->nr_logs = recorder->nr_logs;
	skeleton->bss->pid_namespace = namespace.st_ino;
	ring_size = clamp(ring_size, MIN_RING_SIZE, MAX_RING_SIZE);
	bpf_map__set_max_entries(skeleton->maps.writes, rounddown_pow_of_two(ring_size));
	err = log_writes_bpf__load(skeleton) ?: log_writes_bpf__attach(skeleton);
	if (err)
		return err;

	recorder->ring = ring_buffer__new(bpf_map__fd(skeleton->maps.writes), add_write, recorder,
					  NULL);
	return recorder->ring ? 0 : -errno;
}

int log_recorder__attach(struct log_recorder *recorder, bool can_store)
{
	libbpf_print_fn_t print;
	s64 boot_offset_ns;
	int err;

	if (!recorder)
		return 0;
	if (!can_store) {
		pr_err("--log needs --clocks, and an output that is a file and not a pipe.\n");
		return -1;
	}

	clock_host__time_namespace(0, &recorder->mono_offset_ns, &boot_offset_ns);
	print = libbpf_set_print(NULL);
	libbpf_set_print(verbose > 0 ? print : NULL);
	err = load(recorder);
	libbpf_set_print(print);

	if (err == -EPERM || err == -EACCES)
		pr_err("--log needs BPF and tracepoints, which this user may not use. Run as root, or leave the option out.\n");
	else if (err)
		pr_err("--log: cannot trace write() with BPF: %s. It takes Linux 6.1 or later, with BTF and the tracepoints of system calls; -v says more.\n",
		       strerror(-err));
	return err ? -1 : 0;
}

void log_recorder__store(struct log_recorder *recorder, struct spool *spool)
{
	s64 now_ns;

	if (!recorder)
		return;

	now_ns = clock_host__now(CLOCK_MONOTONIC);
	if (!recorder->found_ns || now_ns - recorder->found_ns >= FIND_PERIOD_NS) {
		recorder->found_ns = now_ns;
		for (u32 i = 0; i < recorder->nr_logs; i++)
			find_log(recorder->paths[i], &recorder->skeleton->bss->logs[i]);
		recorder->skeleton->bss->is_on = true;
	}

	recorder->spool = spool;
	ring_buffer__consume(recorder->ring);
	finish_record(recorder);
}

void log_recorder__delete(struct log_recorder *recorder)
{
	if (!recorder)
		return;

	ring_buffer__free(recorder->ring);
	log_writes_bpf__destroy(recorder->skeleton);
	free(recorder);
}

#else

int log_recorder__parse_option(const struct option *option __maybe_unused,
			       const char *path __maybe_unused, int unset __maybe_unused)
{
	pr_err("--log needs a perf that was built with BPF skeletons.\n");
	return -1;
}

int log_recorder__attach(struct log_recorder *recorder __maybe_unused,
			 bool can_store __maybe_unused)
{
	return 0;
}

void log_recorder__store(struct log_recorder *recorder __maybe_unused,
			 struct spool *spool __maybe_unused)
{
}

void log_recorder__delete(struct log_recorder *recorder __maybe_unused)
{
}

#endif /* HAVE_BPF_SKEL */
