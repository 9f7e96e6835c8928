// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include "file.h"

static int cannot_read(struct log_error *err)
{
	return log_fail(err, EIO, "cannot read: %s; name a log file", strerror(errno));
}

#ifdef HAVE_ZLIB_SUPPORT
#include <zlib.h>

#define ZLIB_BUFFER	(32 * 1024)

/* zlib reads plain files too. */
struct log_file *log_file__open(int fd)
{
	gzFile file = gzdopen(fd, "rb");

	if (file)
		gzbuffer(file, ZLIB_BUFFER);
	return (struct log_file *)file;
}

int log_file__read(struct log_file *file, char *data, int size, struct log_error *err)
{
	int status, len = gzread((gzFile)file, data, size);

	gzerror((gzFile)file, &status);
	if (status == Z_ERRNO)
		return cannot_read(err);
	if (len < 0 || (!len && status != Z_OK))
		return log_fail(err, EINVAL,
				"the gzip data is damaged or cut short; pipe it through zcat to read what is left");
	return len;
}

void log_file__close(struct log_file *file)
{
	gzclose((gzFile)file);
}
#else
struct log_file *log_file__open(int fd)
{
	return (struct log_file *)fdopen(fd, "r");
}

int log_file__read(struct log_file *file, char *data, int size, struct log_error *err)
{
	int len = fread(data, 1, size, (FILE *)file);

	return ferror((FILE *)file) ? cannot_read(err) : len;
}

void log_file__close(struct log_file *file)
{
	fclose((FILE *)file);
}
#endif
