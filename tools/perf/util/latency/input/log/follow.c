// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "follow.h"
#include "log.h"

#define READ_SIZE	(256 * 1024)
#define PEEK_SIZE	(64 * 1024)
/* A reader that is further behind the writer than this goes on at the end. */
#define LAG_MAX		(256 * 1024 * 1024)
/* The bytes before the offset show whether a file is still the one that was read. */
#define MARK_SIZE	256

/**
 * struct tail - an open file
 * @fd: the file, or -1
 * @status: as it was when it was opened
 * @offset: how far it has been read
 * @mark: the last bytes up to there
 * @mark_len: how many those are
 * @is_in_line: the next bytes are the rest of a line whose start was passed over
 * @has_ended: it is a pipe, and had no writer at the last read
 * @head: the first byte in @buffer that has not been returned
 * @len: the bytes in @buffer
 * @buffer: room for a line and a read
 */
struct tail {
	int fd;
	struct stat status;
	off_t offset;
	char mark[MARK_SIZE];
	size_t mark_len;
	bool is_in_line, has_ended;
	size_t head, len;
	char buffer[LOG_LINE_MAX + READ_SIZE];
};

struct log_follower {
	const char *path;
	bool was_checked;
	u64 nr_skipped;
	/* The file that has the name, and the one that had it before. */
	struct tail *current, *former, tails[2];
	char peeked[PEEK_SIZE];
};

struct log_follower *log_follower__new(const char *path)
{
	struct log_follower *follower = calloc(1, sizeof(*follower));

	if (!follower)
		return NULL;
	follower->path = path;
	follower->current = &follower->tails[0];
	follower->former = &follower->tails[1];
	follower->current->fd = -1;
	follower->former->fd = -1;
	return follower;
}

static void tail__close(struct tail *tail)
{
	if (tail->fd >= 0)
		close(tail->fd);
	tail->fd = -1;
}

void log_follower__delete(struct log_follower *follower)
{
	if (follower) {
		tail__close(follower->current);
		tail__close(follower->former);
	}
	free(follower);
}

static void tail__seek(struct tail *tail, off_t offset)
{
	size_t len = min_t(off_t, offset, MARK_SIZE);

	if (pread(tail->fd, tail->mark, len, offset - len) != (ssize_t)len)
		len = 0;
	tail->offset = offset;
	tail->mark_len = len;
	tail->is_in_line = len && tail->mark[len - 1] != '\n' && tail->mark[len - 1];
	tail->head = 0;
	tail->len = 0;
}

static bool has_mark(const struct tail *tail, int fd)
{
	char found[MARK_SIZE];

	return pread(fd, found, tail->mark_len, tail->offset - tail->mark_len) ==
	       (ssize_t)tail->mark_len && !memcmp(found, tail->mark, tail->mark_len);
}

static bool is_file(const struct tail *tail)
{
	return S_ISREG(tail->status.st_mode);
}

static bool is_same(const struct tail *tail, const struct stat *status)
{
	return tail->fd >= 0 && tail->status.st_dev == status->st_dev &&
	       tail->status.st_ino == status->st_ino;
}

static void retire_current(struct log_follower *follower)
{
	struct tail *free_one = follower->former;

	follower->former = follower->current;
	follower->current = free_one;
}

/* Make @fd the current file, from its start. */
static void adopt(struct log_follower *follower, int fd, const struct stat *status)
{
	tail__close(follower->former);
	retire_current(follower);
	follower->current->fd = fd;
	follower->current->status = *status;
	follower->current->has_ended = false;
	tail__seek(follower->current, 0);
}

static int open_log(const char *path, struct stat *status)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (!fstat(fd, status) &&
	    (is_stdin || S_ISREG(status->st_mode) || S_ISFIFO(status->st_mode)))
		return fd;
	close(fd);
	return -EINVAL;
}

/* logrotate's copytruncate leaves the old lines in a copy. Read on there. */
static void start_over(struct log_follower *follower)
{
	struct tail *tail = follower->current;
	int fd = tail->fd, copy_fd = -1;
	struct stat status;
	char *copy;

	if (asprintf(&copy, "%s.1", follower->path) > 0) {
		copy_fd = open_log(copy, &status);
		free(copy);
	}
	if (copy_fd >= 0 && has_mark(tail, copy_fd)) {
		tail->fd = copy_fd;
		adopt(follower, fd, &tail->status);
	} else if (copy_fd >= 0) {
		close(copy_fd);
	}
	tail__seek(follower->current, 0);
}

/* A line that is half written is still to come. */
static void skip_old_lines(struct log_follower *follower)
{
	struct tail *tail = follower->current;
	off_t from = max_t(off_t, tail->status.st_size - PEEK_SIZE, 0);
	ssize_t len = pread(tail->fd, follower->peeked, tail->status.st_size - from, from);
	const char *end = len > 0 ? memrchr(follower->peeked, '\n', len) : NULL;

	tail__seek(tail, end ? from + (end + 1 - follower->peeked) : from);
}

int log_follower__check(struct log_follower *follower)
{
	bool is_first = !follower->was_checked, is_stdin = !strcmp(follower->path, "-");
	struct stat status;
	int fd;

	follower->was_checked = true;
	if (is_stdin && !is_first)
		return 0;
	if (!is_stdin && stat(follower->path, &status))
		return -errno;
	if (!is_stdin && is_same(follower->former, &status) && !is_same(follower->current, &status))
		retire_current(follower);
	if (!is_stdin && is_same(follower->current, &status))
		return 0;
	if (!is_stdin && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))
		return -EINVAL;

	fd = open_log(follower->path, &status);
	if (fd < 0)
		return fd;
	adopt(follower, fd, &status);
	if (is_first && is_file(follower->current))
		skip_old_lines(follower);
	return 0;
}

static ssize_t read_pipe(struct tail *tail, char *to)
{
	struct pollfd ready = { .fd = tail->fd, .events = POLLIN };
	ssize_t len = poll(&ready, 1, 0) > 0 ? read(tail->fd, to, READ_SIZE) : -1;

	tail->has_ended = !len;
	return len;
}

static ssize_t read_file(struct log_follower *follower, struct tail *tail, char *to)
{
	struct stat status;
	size_t kept;
	ssize_t len;
	off_t data;

	if (fstat(tail->fd, &status))
		return -1;

	/* A writer without O_APPEND leaves a hole after a truncation. */
	data = tail->offset ? 0 : lseek(tail->fd, 0, SEEK_DATA);
	tail->offset += max_t(off_t, data, 0);
	if (status.st_size - tail->offset > LAG_MAX) {
		follower->nr_skipped += status.st_size - tail->offset;
		tail__seek(tail, status.st_size);
		return 0;
	}

	len = pread(tail->fd, to, READ_SIZE, tail->offset);
	/* This comes after the read, so that it vouches for those bytes. */
	if (len < 0 || !has_mark(tail, tail->fd))
		return -ESTALE;
	if (!len && !status.st_nlink && tail == follower->former)
		tail__close(tail);

	kept = len < MARK_SIZE ? min_t(size_t, tail->mark_len, MARK_SIZE - len) : 0;
	memmove(tail->mark, tail->mark + tail->mark_len - kept, kept);
	tail->mark_len = min_t(size_t, kept + len, MARK_SIZE);
	memcpy(tail->mark + kept, to + len - (tail->mark_len - kept), tail->mark_len - kept);
	return len;
}

/* Returns 1, 0 if there is no whole line, or -ESTALE if the file was truncated. */
static int tail__next(struct log_follower *follower, struct tail *tail, struct log_block *block)
{
	while (tail->fd >= 0) {
		char *start = tail->buffer, *new, *end;
		ssize_t len;

		tail->len -= tail->head;
		memmove(start, start + tail->head, tail->len);
		tail->head = 0;
		if (tail->len > LOG_LINE_MAX) {
			follower->nr_skipped += tail->len;
			tail->len = 0;
			tail->is_in_line = true;
		}

		new = start + tail->len;
		len = is_file(tail) ? read_file(follower, tail, new) : read_pipe(tail, new);
		if (len <= 0)
			return len == -ESTALE ? len : 0;
		tail->offset += len;
		tail->len += len;

		end = memrchr(new, '\n', len);
		if (tail->is_in_line) {
			start = end ? memchr(new, '\n', len) + 1 : new + len;
			follower->nr_skipped += start - tail->buffer;
			tail->is_in_line = !end;
		}
		while (start < new + len && !*start)
			start++;
		tail->head = (end ? end + 1 : start) - tail->buffer;
		if (!end || start > end)
			continue;

		*block = (struct log_block) {
			.text = start, .len = end + 1 - start, .inode = tail->status.st_ino,
			.offset = tail->offset - (new + len - start),
			.nr_skipped = follower->nr_skipped,
		};
		follower->nr_skipped = 0;
		return 1;
	}
	return 0;
}

bool log_follower__next(struct log_follower *follower, struct log_block *block)
{
	for (int tries = 0; tries < 2; tries++) {
		int ret = tail__next(follower, follower->former, block);

		if (ret < 0)
			tail__close(follower->former);
		if (ret <= 0)
			ret = tail__next(follower, follower->current, block);
		if (ret >= 0)
			return ret;
		start_over(follower);
	}
	return false;
}

bool log_follower__peek(struct log_follower *follower, bool first, struct log_block *block)
{
	const struct tail *tail = follower->current;
	off_t from = first ? 0 : max_t(off_t, tail->offset - PEEK_SIZE, 0);
	ssize_t len = pread(tail->fd, follower->peeked, first ? PEEK_SIZE : tail->offset - from,
			    from);
	const char *start = follower->peeked, *end = len > 0 ? memchr(start, '\n', len) : NULL;

	if (!end)
		return false;
	if (!first) {
		start = end + 1;
		end = memrchr(follower->peeked, '\n', len);
	}
	*block = (struct log_block) { .text = start, .len = end + 1 - start };
	return block->len;
}

int log_follower__pipe(const struct log_follower *follower)
{
	const struct tail *tail = follower->current;

	return is_file(tail) || tail->has_ended ? -1 : tail->fd;
}
