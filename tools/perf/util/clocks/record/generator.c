// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <asm/barrier.h>
#include <internal/lib.h>
#include <linux/compiler.h>
#include <linux/string.h>
#include <clocks/meta.h>
#include <clocks/parse.h>

#include "../../debug.h"
#include "generator.h"
#include "host.h"

#define MAX_WAIT_MS	1000
#define MAX_TRIES	8

struct clock_generator {
	const char *spec;
	/* The mapped page, and the two registers in it; NULL for text. */
	void *page;
	const u32 *count;
	char reason[STRERR_BUFSIZE];
};

static const char *why(struct clock_generator *generator)
{
	return str_error_r(errno, generator->reason, sizeof(generator->reason));
}

static int fail(const struct clock_generator *generator, const char *error)
{
	pr_err("--clocks-generator %s: %s.\n", generator->spec, error);
	return -1;
}

static const char *map_registers(struct clock_generator *generator, int fd, s64 offset)
{
	struct stat st;
	void *page;

	if (offset % sizeof(u64))
		return "the offset must be a multiple of 8";
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && offset > st.st_size - (s64)sizeof(u64))
		return "the offset is beyond the end of the file";

	page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, fd, offset - offset % page_size);
	if (page == MAP_FAILED)
		return why(generator);

	generator->page = page;
	generator->count = page + offset % page_size;
	return NULL;
}

struct clock_generator *clock_generator__open(const char *spec)
{
	struct clock_generator *generator = calloc(1, sizeof(*generator));
	const char *at = strrchr(spec, '@'), *error;
	char *path;
	s64 offset;
	int fd;

	if (!generator)
		return NULL;
	generator->spec = spec;

	/* The names of devices have an '@' too. */
	if (!at || !access(spec, F_OK) || clock_parse__ticks(at + 1, &offset))
		return generator;

	path = strndup(spec, at - spec);
	fd = path ? open(path, O_RDONLY | O_SYNC | O_NONBLOCK | O_CLOEXEC) : -1;
	error = fd < 0 ? why(generator) : map_registers(generator, fd, offset);
	if (fd >= 0)
		close(fd);
	free(path);
	if (!error)
		return generator;

	fail(generator, error);
	free(generator);
	return NULL;
}

/* The low word can carry into the high one between two reads. */
static const char *read_registers(const u32 *count, s64 *ticks)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		u32 high = READ_ONCE(count[1]), low;

		/* The reads happen in this order, and before the clock is read again. */
		rmb();
		low = READ_ONCE(count[0]);
		/* Likewise. */
		rmb();
		if (high != READ_ONCE(count[1]))
			continue;

		*ticks = (u64)le32toh(high) << 32 | le32toh(low);
		return *ticks < 0 ? "the count is out of range" : NULL;
	}
	return "the high 32 bits keep changing";
}

static const char *read_text(struct clock_generator *generator, s64 *ticks)
{
	struct pollfd file = {
		.fd = open(generator->spec, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
		.events = POLLIN,
	};
	const char *error = NULL;
	char text[64];
	ssize_t len = 0;
	int ready;

	if (file.fd < 0)
		return why(generator);

	/* A FIFO has its text once the other side has answered. */
	do {
		ready = poll(&file, 1, MAX_WAIT_MS);
	} while (ready < 0 && errno == EINTR);

	if (ready > 0)
		len = read(file.fd, text, sizeof(text));
	if (ready < 0 || len < 0)
		error = why(generator);
	close(file.fd);

	if (!ready)
		return "it gave no count for a second";
	if (error)
		return error;
	if (len == sizeof(text) || memchr(text, '\0', len))
		return "expected one number as text; for registers, use FILE@OFFSET";

	text[len] = '\0';
	return clock_parse__ticks(text, ticks);
}

int clock_generator__read(struct clock_generator *generator, struct clock_pair *pair)
{
	s64 first_ns = clock_host__now(CLOCK_MONOTONIC_RAW), width_ns;
	const char *error = generator->count ? read_registers(generator->count, &pair->ticks) :
					       read_text(generator, &pair->ticks);

	width_ns = clock_host__now(CLOCK_MONOTONIC_RAW) - first_ns;
	pair->clk = CLK_MONO_RAW;
	pair->time = (struct clock_time) { first_ns + width_ns / 2, width_ns / 2 + 1 };
	return error ? fail(generator, error) : 0;
}

void clock_generator__close(struct clock_generator *generator)
{
	if (generator && generator->page)
		munmap(generator->page, page_size);
	free(generator);
}
