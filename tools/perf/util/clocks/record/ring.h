/* SPDX-License-Identifier: GPL-2.0 */
/* A small ring buffer of our own, whose records stay out of the recording. */
#ifndef __PERF_CLOCKS_RING_H
#define __PERF_CLOCKS_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/perf_event.h>

struct clock_ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t data_size;
};

union clock_ring_record {
	struct perf_event_header header;
	__u64 word[64];
	__u32 half[128];
};

/*
 * Take over @fd and map up to @pages, a power of two, of data. Returns 0, or
 * -errno with @fd closed. A negative @fd is passed on as the error.
 */
int clock_ring__open(struct clock_ring *ring, int fd, int pages);
void clock_ring__close(struct clock_ring *ring);
bool clock_ring__has_records(const struct clock_ring *ring);
/* Take the oldest record. False if there is none. */
bool clock_ring__read(struct clock_ring *ring, union clock_ring_record *record);

#endif /* __PERF_CLOCKS_RING_H */
