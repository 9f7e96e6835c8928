// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include "outfile.h"

static char temporary[PATH_MAX + 32];

/* The file that @path stands for, so that a symbolic link stays one; and its directory. */
static const char *resolve(const char *path, char *target, char *directory)
{
	if (!realpath(path, target))
		scnprintf(target, PATH_MAX, "%s", path);
	return dirname(memcpy(directory, target, strlen(target) + 1));
}

static void complain(const char *path, int err)
{
	char text[STRERR_BUFSIZE];

	pr_err("%s: cannot write it: %s.\n", path, str_error_r(err, text, sizeof(text)));
}

bool outfile__check(const char *path)
{
	char target[PATH_MAX], directory[PATH_MAX];
	struct stat st;
	int err = stat(path, &st) ? errno : 0;

	if (!err && !S_ISREG(st.st_mode)) {
		pr_err("%s: it is not a regular file. Give another name.\n", path);
		return false;
	}
	if (!err && access(path, W_OK))
		err = errno;
	else if (!err || err == ENOENT)
		err = access(resolve(path, target, directory), W_OK | X_OK) ? errno : 0;

	if (err)
		complain(path, err);
	return !err;
}

bool outfile__spares(const char *path, const char *input)
{
	struct stat out, in;

	if (stat(path, &out) || (strcmp(input, "-") ? stat(input, &in) : fstat(0, &in)) ||
	    out.st_dev != in.st_dev || out.st_ino != in.st_ino)
		return true;

	pr_err("%s: it is also an input. Give the output another name.\n", path);
	return false;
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

static mode_t mode_for(const char *target)
{
	mode_t mask = umask(0);
	struct stat st;

	umask(mask);
	return stat(target, &st) ? 0666 & ~mask : st.st_mode & 0777;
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

int outfile__write(const char *path, int (*print)(FILE *out, void *data), void *data)
{
	char target[PATH_MAX], directory[PATH_MAX];
	int fd, err;

	scnprintf(temporary, sizeof(temporary), "%s/.perf-timeline-XXXXXX",
		  resolve(path, target, directory));
	fd = mkstemp(temporary);
	if (fd < 0) {
		complain(path, errno);
		return -1;
	}

	catch_signals();
	err = fill(fd, mode_for(target), print, data);
	if (!err && rename(temporary, target))
		err = -errno;
	if (!err)
		return 0;

	unlink(temporary);
	complain(path, -err);
	return -1;
}
