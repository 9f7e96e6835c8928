/* SPDX-License-Identifier: GPL-2.0 */
/* Opening an event, and reading the records of its ring. */
#ifndef SELFTESTS_PERF_RING_UTIL_H
#define SELFTESTS_PERF_RING_UTIL_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/perf_event.h>

#define SECOND_NS	1000000000LL
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size;
	uint64_t nr_lost;
};

/* A record of any type. */
struct record {
	struct perf_event_header header;
	uint64_t word[8191];
};

static inline long read_number(const char *path)
{
	FILE *fp = fopen(path, "r");
	long number = -1;

	if (fp) {
		if (fscanf(fp, "%li", &number) != 1)
			number = -1;
		fclose(fp);
	}
	return number;
}

/* Returns 0, or -errno. */
static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int err = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	close(fd);
	return err;
}

/* May a test set the clock, unplug a CPU or suspend? Allow that only in a virtual machine. */
static inline bool may_disturb(void)
{
	return getenv("PERF_CLOCKS_DISTURB") && !geteuid();
}

static inline uint64_t now_ns(clockid_t id)
{
	struct timespec ts;

	clock_gettime(id, &ts);
	return ts.tv_sec * SECOND_NS + ts.tv_nsec;
}

static inline void fault(void)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	__atomic_store_n(page, 1, __ATOMIC_SEQ_CST);
	munmap(page, 1);
}

/* Returns the descriptor, or -errno. */
static inline int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int fd = syscall(__NR_perf_event_open, attr, pid, cpu, group, 0);

	return fd < 0 ? -errno : fd;
}

/* Returns 0, or -errno; also that of a negative @fd. */
static inline int ring_map(struct ring *ring, int fd, int pages)
{
	if (fd < 0)
		return fd;

	*ring = (struct ring) { .fd = fd, .size = pages * getpagesize() };
	ring->page =
		mmap(NULL, ring->size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return ring->page == MAP_FAILED ? -errno : 0;
}

static inline void ring_close(struct ring *ring)
{
	munmap(ring->page, ring->size + getpagesize());
	close(ring->fd);
}

static inline uint64_t ring_word(const struct ring *ring, uint64_t offset)
{
	return *(uint64_t *)((char *)ring->page + getpagesize() + offset % ring->size);
}

/* Take the next record. */
static inline bool ring_take(struct ring *ring, struct record *record)
{
	uint64_t start = ring->page->data_tail, word;

	if (start == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
		return false;

	word = ring_word(ring, start);
	memcpy(&record->header, &word, sizeof(word));
	for (int at = 8; at < record->header.size; at += 8)
		record->word[at / 8 - 1] = ring_word(ring, start + at);

	__atomic_store_n(&ring->page->data_tail, start + record->header.size, __ATOMIC_RELEASE);
	return record->header.size;
}

#endif /* SELFTESTS_PERF_RING_UTIL_H */
