/* SPDX-License-Identifier: GPL-2.0 */
/* Opening events with PERF_SAMPLE_CLOCKS, and reading their samples. */
#ifndef SELFTESTS_PERF_CLOCKS_UTIL_H
#define SELFTESTS_PERF_CLOCKS_UTIL_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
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
#include <linux/perf_clocks.h>
#include <linux/perf_event.h>

#define SYNC_PMU	"/sys/bus/event_source/devices/clock_sync/"
#define SECOND_NS	1000000000LL
#define MASK_OF(name)	(1U << PERF_CLOCK_##name)
/* All but the counter, which can take privilege. */
#define TIME_CLOCKS	(MASK_OF(COUNTER) - 1)
#define NOBODY		65534
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size;
	uint64_t nr_lost;
};

/* A sample that starts with PERF_SAMPLE_TID and PERF_SAMPLE_TIME. */
struct sample {
	uint32_t pid, tid;
	uint64_t time, info, sync;
	uint64_t value[PERF_CLOCK_MAX];
	size_t size;
	/* Where it starts in the ring. */
	uint64_t offset;
};

/* A record of any type. */
struct record {
	struct perf_event_header header;
	uint64_t word[8191];
};

/* What clock_gettime() gave, by enum perf_clock_id. */
struct readings {
	uint64_t value[PERF_CLOCK_MAX];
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

static inline bool have_clocks(void)
{
	return read_number(SYNC_PMU "caps/sample_bit") == __builtin_ctzll(PERF_SAMPLE_CLOCKS);
}

static inline uint64_t now_ns(clockid_t id)
{
	struct timespec ts;

	clock_gettime(id, &ts);
	return ts.tv_sec * SECOND_NS + ts.tv_nsec;
}

static inline void spin_ms(int ms)
{
	uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		;
}

static inline void fault(void)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	__atomic_store_n(page, 1, __ATOMIC_SEQ_CST);
	munmap(page, 1);
}

static inline struct readings read_clocks(void)
{
	return (struct readings) { {
		[PERF_CLOCK_REALTIME]		= now_ns(CLOCK_REALTIME),
		[PERF_CLOCK_MONOTONIC]		= now_ns(CLOCK_MONOTONIC),
		[PERF_CLOCK_MONOTONIC_RAW]	= now_ns(CLOCK_MONOTONIC_RAW),
		[PERF_CLOCK_BOOTTIME]		= now_ns(CLOCK_BOOTTIME),
		[PERF_CLOCK_TAI]		= now_ns(CLOCK_TAI),
	} };
}

/* Is each POSIX clock that @sample has between @before and @after? */
static inline bool is_between(const struct sample *sample, const struct readings *before,
			      const struct readings *after)
{
	for (int id = PERF_CLOCK_REALTIME; id <= PERF_CLOCK_TAI; id++) {
		if (PERF_CLOCKS_MASK(sample->info) & 1U << id &&
		    (sample->value[id] < before->value[id] || sample->value[id] > after->value[id]))
			return false;
	}
	return true;
}

static inline void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static inline struct perf_event_attr clocks_attr(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= type,
		.config		= config,
		.sample_period	= period,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS,
		.sample_clocks	= TIME_CLOCKS,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
}

static inline struct perf_event_attr fault_attr(void)
{
	return clocks_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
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

/* Take the next sample, whose event has the clocks of @mask. */
static inline bool ring_next(struct ring *ring, unsigned int mask, struct sample *sample)
{
	while (ring->page->data_tail != __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE)) {
		uint64_t start = ring->page->data_tail, word = ring_word(ring, start), at;
		struct perf_event_header header;

		memcpy(&header, &word, sizeof(header));
		at = start + header.size - 8 * (2 + __builtin_popcount(mask));
		*sample = (struct sample) { .size = header.size, .offset = start };

		if (header.type == PERF_RECORD_LOST)
			ring->nr_lost += ring_word(ring, start + 16);
		if (header.type == PERF_RECORD_SAMPLE) {
			word = ring_word(ring, start + 8);
			memcpy(&sample->pid, &word, sizeof(sample->pid));
			memcpy(&sample->tid, (char *)&word + 4, sizeof(sample->tid));
			sample->time = ring_word(ring, start + 16);
			sample->info = ring_word(ring, at);
			at += 8;
			sample->sync = ring_word(ring, at);
			for (int id = 0; id < PERF_CLOCK_MAX; id++) {
				at += mask & 1U << id ? 8 : 0;
				sample->value[id] = mask & 1U << id ? ring_word(ring, at) : 0;
			}
		}

		__atomic_store_n(&ring->page->data_tail, start + header.size, __ATOMIC_RELEASE);
		if (header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

#endif /* SELFTESTS_PERF_CLOCKS_UTIL_H */
