// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>

#include "ring.h"

int clock_ring__open(struct clock_ring *ring, int fd, int pages)
{
	size_t page = sysconf(_SC_PAGESIZE);
	int err = 0;

	if (fd < 0)
		return fd;

	/* The recording's own buffers may have used up most of the locked memory. */
	for (; pages; pages /= 2) {
		void *base =
			mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (base != MAP_FAILED) {
			*ring = (struct clock_ring) { fd, base, pages * page };
			return 0;
		}
		err = errno == EPERM ? -ENOBUFS : -errno;
	}
	close(fd);
	return err;
}

void clock_ring__close(struct clock_ring *ring)
{
	if (!ring->page)
		return;

	munmap(ring->page, ring->data_size + sysconf(_SC_PAGESIZE));
	close(ring->fd);
	ring->page = NULL;
}

bool clock_ring__has_records(const struct clock_ring *ring)
{
	return ring->page->data_tail != ring_buffer_read_head(ring->page);
}

bool clock_ring__read(struct clock_ring *ring, union clock_ring_record *record)
{
	const __u64 *data = (void *)ring->page + sysconf(_SC_PAGESIZE);
	size_t mask = ring->data_size / sizeof(*data) - 1, size;
	u64 tail = ring->page->data_tail, first = tail / sizeof(*data);

	if (!clock_ring__has_records(ring))
		return false;

	record->word[0] = data[first & mask];
	size = min_t(size_t, record->header.size, sizeof(*record));
	for (size_t i = 1; i < size / sizeof(*data); i++)
		record->word[i] = data[(first + i) & mask];

	ring_buffer_write_tail(ring->page, tail + record->header.size);
	return true;
}
