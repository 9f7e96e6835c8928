// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <clocks/array.h>

#include "util/debug.h"
#include "outfile.h"

/* The bits of a mode: by whom they concern, and two permissions of OTHERS. */
enum { OWNER = 0700, GROUP = 070, OTHERS = 07, MAY_READ = 04, MAY_SEARCH = 01 };

struct outfile {
	const char *path;
	/* The file that @path stands for, so that a symbolic link stays one; and its directory. */
	char target[PATH_MAX], directory[PATH_MAX];
	const char **inputs;
	size_t nr_inputs;
};

/* A signal handler removes it. */
static char temporary[PATH_MAX + 32];

static void complain(const char *path, int err)
{
	char text[STRERR_BUFSIZE];

	pr_err("%s: cannot write it: %s.\n", path, str_error_r(err, text, sizeof(text)));
}

static bool check(struct outfile *outfile)
{
	const char *path = outfile->path;
	char copy[PATH_MAX];
	struct stat st;
	int err = stat(path, &st) ? errno : 0;

	if (!err && !S_ISREG(st.st_mode)) {
		pr_err("%s: it is not a regular file. Give another name.\n", path);
		return false;
	}
	if (!realpath(path, outfile->target))
		scnprintf(outfile->target, PATH_MAX, "%s", path);
	memcpy(copy, outfile->target, PATH_MAX);

	if (!err && access(path, W_OK))
		err = errno;
	else if (!err || err == ENOENT)
		err = !realpath(dirname(copy), outfile->directory) ||
		      access(outfile->directory, W_OK | X_OK) ? errno : 0;

	if (err)
		complain(path, err);
	return !err;
}

struct outfile *outfile__new(const char *path)
{
	struct outfile *outfile = calloc(1, sizeof(*outfile));

	if (!outfile) {
		complain(path, ENOMEM);
		return NULL;
	}
	outfile->path = path;
	if (check(outfile))
		return outfile;
	free(outfile);
	return NULL;
}

void outfile__delete(struct outfile *outfile)
{
	if (outfile)
		free(outfile->inputs);
	free(outfile);
}

bool outfile__add_input(struct outfile *outfile, const char *input)
{
	const char **slot;
	struct stat out, in;

	/* A name such as "markers" is no file. If it should be one, its reader will say so. */
	if (!strcmp(input, "-"))
		input = "/proc/self/fd/0";
	else if (access(input, F_OK))
		return true;

	if (!stat(outfile->path, &out) && !stat(input, &in) && out.st_dev == in.st_dev &&
	    out.st_ino == in.st_ino) {
		pr_err("%s: it is also an input. Give the output another name.\n", outfile->path);
		return false;
	}

	slot = array__push(outfile->inputs, outfile->nr_inputs);
	if (slot)
		*slot = input;
	else
		complain(outfile->path, ENOMEM);
	return slot;
}

static void remove_and_die(int signal_nr)
{
	unlink(temporary);
	signal(signal_nr, SIG_DFL);
	raise(signal_nr);
}

static void catch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		if (signal(fatal[i], remove_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	}
	/* A limit on the size of files is an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
}

static bool has_acl(const char *path)
{
	return getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
}

/*
 * Who has the permission @bit, MAY_READ or MAY_SEARCH, on @path, which is of @type? Returns
 * GROUP if all of @group do, with OTHERS if everyone does. An ACL can shut out anyone.
 */
static mode_t open_to(const char *path, mode_t type, mode_t bit, gid_t group)
{
	struct stat st;

	if (stat(path, &st) || (st.st_mode & S_IFMT) != type || !(st.st_mode & bit << 3) ||
	    has_acl(path))
		return 0;
	return st.st_mode & bit ? (GROUP | OTHERS) : st.st_gid == group ? GROUP : 0;
}

/* As open_to(), for reading @input. The directories that the output is in too do not count. */
static mode_t readers_of(const struct outfile *outfile, const char *input, gid_t group)
{
	char path[PATH_MAX];
	mode_t readers = realpath(input, path) ? open_to(path, S_IFREG, MAY_READ, group) : 0;

	while (readers) {
		size_t len = strrchr(path, '/') - path;

		path[len] = '\0';
		if (strstarts(outfile->directory, path) && strchr("/", outfile->directory[len]))
			break;
		readers &= open_to(path, S_IFDIR, MAY_SEARCH, group);
	}
	return readers;
}

/* The mode of the file that is replaced, or that of a new one, less what the inputs forbid. */
static mode_t choose_mode(const struct outfile *outfile)
{
	mode_t mode, mask = umask(0), readers = GROUP | OTHERS;
	struct stat st;

	umask(mask);
	mode = stat(outfile->target, &st) ? 0666 & ~mask : st.st_mode & 0777;
	if (stat(temporary, &st))
		return mode & OWNER;

	for (size_t i = 0; i < outfile->nr_inputs; i++)
		readers &= readers_of(outfile, outfile->inputs[i], st.st_gid);
	/* With an inherited ACL, the group's bits would let in all whom it names. */
	if (!(readers & OTHERS) && has_acl(temporary))
		readers = 0;
	return mode & (OWNER | readers);
}

/* Takes @fd. Returns 0 or -errno. */
static int fill(int fd, mode_t mode, int (*print)(FILE *out, void *data), void *data)
{
	FILE *out = fdopen(fd, "w");
	int err;

	if (!out) {
		close(fd);
		return -ENOMEM;
	}

	err = print(out, data);
	if (!err && (fflush(out) || ferror(out) || fsync(fd)))
		err = errno ? -errno : -EIO;
	/* Some file systems have no modes. */
	if (!err && fchmod(fd, mode))
		pr_debug("%s: cannot set its mode.\n", temporary);
	if (fclose(out) && !err)
		err = -errno;
	return err;
}

int outfile__write(struct outfile *outfile, int (*print)(FILE *out, void *data), void *data)
{
	const char *path = outfile->path;
	int fd, err;

	scnprintf(temporary, sizeof(temporary), "%s/.perf-clocks-XXXXXX", outfile->directory);
	fd = mkstemp(temporary);
	if (fd < 0) {
		complain(path, errno);
		return -1;
	}

	catch_signals();
	err = fill(fd, choose_mode(outfile), print, data);
	if (!err && rename(temporary, outfile->target))
		err = -errno;
	if (!err)
		return 0;

	unlink(temporary);
	complain(path, -err);
	return -1;
}
