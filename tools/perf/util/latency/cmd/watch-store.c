// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include "watch-store.h"

#define HIDDEN		".unfinished-"
#define HIDDEN_FILE	".unfinished"
/* Room for the small files of a dump. */
#define SPARE_SIZE	(64 * 1024)
/* So much of the file system is left to others. */
#define MIN_FREE_SIZE	(64 * 1024 * 1024)

const char * const dump_files[DUMP_FILE_NR] = {
	"events.log", "events-2.log", "events-3.log", "events-4.log", "events-5.log",
	"events-6.log", "events-7.log", "events-8.log",
	[DUMP_STALLS] = "stalls.log", [DUMP_RECORDING] = "perf.data",
	[DUMP_EXPLANATION] = "explanation.txt", [DUMP_TRIGGER] = "trigger.txt",
};

struct hidden_name {
	char text[sizeof(HIDDEN) + DUMP_NAME_MAX];
};

static struct hidden_name hide(const char *name)
{
	struct hidden_name hidden;

	scnprintf(hidden.text, sizeof(hidden.text), HIDDEN "%s", name);
	return hidden;
}

/* 0 if @name is not that of a dump. */
static unsigned long long number_of(const char *name)
{
	char digits[19];
	int len = 0;

	if (sscanf(name, "%18[0-9]-%*8[0-9]T%*6[0-9]Z%n", digits, &len) != 1 || !len || name[len])
		return 0;
	return strtoull(digits, NULL, 10);
}

void dump_store__name(struct dump_store *store, char name[DUMP_NAME_MAX])
{
	int len = scnprintf(name, DUMP_NAME_MAX, "%06llu-", ++store->last_number);
	time_t now = time(NULL);

	strftime(name + len, DUMP_NAME_MAX - len, "%Y%m%dT%H%M%SZ", gmtime(&now));
}

int dump_store__enter(const struct dump_store *store, const char *name)
{
	int fd = openat(store->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && status.st_uid == geteuid()))
		return fd;
	close(fd);
	return -1;
}

/* The bytes of the dump @name, or 0 if that is none of ours. */
static u64 size_of(const struct dump_store *store, const char *name)
{
	int dir_fd = number_of(name) ? dump_store__enter(store, name) : -1, fd;
	char line[sizeof(DUMP_SIGNATURE)] = "";
	struct stat status;
	u64 size = 0;

	if (dir_fd < 0)
		return 0;

	fd = openat(dir_fd, dump_files[DUMP_TRIGGER], O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && read(fd, line, sizeof(line) - 1) > 0 && !strcmp(line, DUMP_SIGNATURE)) {
		for (int i = 0; i < DUMP_FILE_NR; i++) {
			if (!fstatat(dir_fd, dump_files[i], &status, AT_SYMLINK_NOFOLLOW))
				size += status.st_size;
		}
	}
	if (fd >= 0)
		close(fd);
	close(dir_fd);
	return size;
}

/* If someone has put other files there, the directory gets its name back, with only those. */
static void remove_hidden(const struct dump_store *store, const char *name)
{
	struct hidden_name hidden = hide(name);
	int dir_fd = dump_store__enter(store, hidden.text);

	if (dir_fd < 0)
		return;
	for (int i = 0; i < DUMP_FILE_NR; i++)
		unlinkat(dir_fd, dump_files[i], 0);
	unlinkat(dir_fd, HIDDEN_FILE, 0);
	close(dir_fd);
	if (unlinkat(store->fd, hidden.text, AT_REMOVEDIR))
		renameat(store->fd, hidden.text, store->fd, name);
}

static int fail(const struct dump_store *store, const char *what)
{
	pr_err("%s: cannot %s: %m.\n", store->path, what);
	return -1;
}

static int oldest_first(const struct dirent **a, const struct dirent **b)
{
	unsigned long long left = number_of((*a)->d_name), right = number_of((*b)->d_name);

	return (left > right) - (left < right);
}

int dump_store__open(struct dump_store *store)
{
	struct dirent **entries;
	struct stat status;
	int nr;

	if (mkdir(store->path, 0700) && errno != EEXIST)
		return fail(store, "make this directory for the dumps");
	store->fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->fd < 0 || fstat(store->fd, &status) ||
	    faccessat(store->fd, ".", W_OK, AT_EACCESS))
		return fail(store, "keep dumps there");
	if (status.st_mode & 0002 && !(status.st_mode & S_ISVTX)) {
		pr_err("%s: anyone could replace a dump there. Name another directory with -o.\n",
		       store->path);
		return -1;
	}
	if (flock(store->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		pr_err("%s: another perf clocks watch keeps its dumps there. Name another directory with -o.\n",
		       store->path);
		return -1;
	}

	nr = scandirat(store->fd, ".", &entries, NULL, NULL);
	if (nr < 0)
		return fail(store, "list it");
	while (nr--) {
		const char *name = entries[nr]->d_name;
		bool is_hidden = strstarts(name, HIDDEN);

		name += is_hidden ? strlen(HIDDEN) : 0;
		store->last_number = max(store->last_number, number_of(name));
		if (is_hidden && number_of(name))
			remove_hidden(store, name);
		free(entries[nr]);
	}
	free(entries);
	return 0;
}

/* Keep the newest dumps that fit beside one of @size bytes. */
static int make_room(const struct dump_store *store, u64 size)
{
	struct dirent **entries;
	int nr = scandirat(store->fd, ".", &entries, NULL, oldest_first);
	unsigned int nr_dumps = 1;

	if (nr < 0)
		return fail(store, "list it");
	while (nr--) {
		const char *name = entries[nr]->d_name;
		u64 its_size = size_of(store, name);

		size += its_size;
		if (its_size && (++nr_dumps > store->max_dumps || size > store->max_size) &&
		    !renameat(store->fd, name, store->fd, hide(name).text)) {
			remove_hidden(store, name);
			pr_info("[ perf clocks watch: removed %s/%s, because of %s ]\n",
				store->path, name, size > store->max_size ? "--disk" : "--keep");
		}
		free(entries[nr]);
	}
	free(entries);
	return 0;
}

int dump_store__begin(const struct dump_store *store, const char *name, u64 size)
{
	struct statvfs disk;
	int fd;

	size += SPARE_SIZE;
	if (size > store->max_size) {
		pr_err("%s: a dump of %.1f MB is more than --disk allows.\n", store->path,
		       size / 1048576.0);
		return -1;
	}
	if (make_room(store, size))
		return -1;
	if (!fstatvfs(store->fd, &disk) && disk.f_blocks &&
	    (u64)disk.f_bavail * disk.f_frsize < size + MIN_FREE_SIZE) {
		pr_err("%s: a dump would leave under %d MB of the disk free.\n", store->path,
		       MIN_FREE_SIZE >> 20);
		return -1;
	}

	fd = mkdirat(store->fd, hide(name).text, 0700) ?: dump_store__enter(store, hide(name).text);
	return fd < 0 ? fail(store, "make a dump") : fd;
}

int dump_store__end(const struct dump_store *store, const char *name, bool is_whole)
{
	if (is_whole && !renameat(store->fd, hide(name).text, store->fd, name))
		return 0;
	if (is_whole)
		fail(store, "name a dump");
	remove_hidden(store, name);
	return -1;
}

int dump_store__write(const struct dump_store *store, int dir_fd, enum dump_file file,
		      void (*write)(const void *context, FILE *out), const void *context)
{
	int fd = openat(dir_fd, HIDDEN_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	bool has_failed;

	if (!out)
		return fail(store, "write a dump");

	write(context, out);
	/* The watcher itself writes the explanation, and must not wait for a disk. */
	has_failed = fflush(out) || ferror(out) || (file != DUMP_EXPLANATION && fdatasync(fd));
	has_failed |= !!fclose(out);
	if (!has_failed && !renameat(dir_fd, HIDDEN_FILE, dir_fd, dump_files[file]))
		return 0;
	fail(store, "write a dump");
	unlinkat(dir_fd, HIDDEN_FILE, 0);
	return -1;
}
