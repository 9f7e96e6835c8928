// SPDX-License-Identifier: GPL-2.0
/* The data of a marker is its name, with a byte for its kind in front unless it is an instant. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <clocks/payload.h>

#include "util/clocks/record/host.h"
#include "marker-event.h"

#define RING_PAGES	256
#define EVENT_FILE	"anon_inode:[perf_event]"

/* After the header. The clocks follow the data. */
struct marker_sample {
	u32 pid, tid;
	u32 cpu, reserved;
	u32 size;
	char data[];
};

void marker_event__offer(struct marker_event *event, int (*bequeath)(int fd))
{
	int size, fd, type = clock_host__sync_pmu();
	struct perf_event_attr attr = {
		.type		= type,
		.config		= PERF_CLOCK_SYNC_MARKERS,
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
				  PERF_SAMPLE_CLOCKS,
		.read_format	= PERF_FORMAT_LOST,
		.sample_clocks	= CLK_BIT(CLK_PERF),
	};
	char text[48];
	u64 id;

	/* That of an outer recording. */
	unsetenv(PERF_MARKER_EVENT_ENV);
	if (type < 0 || sysfs__read_int(SYNC_PMU_DIR "caps/marker_size", &size))
		return;

	fd = clock_host__open_event(&attr, 0, -1);
	if (fd < 0)
		return;
	if (!ioctl(fd, PERF_EVENT_IOC_ID, &id))
		event->fd = bequeath(fd);
	close(fd);

	if (event->fd >= 0) {
		scnprintf(text, sizeof(text), "%d:%" PRIu64, event->fd, id);
		setenv(PERF_MARKER_EVENT_ENV, text, 1);
	}
}

void marker_event__map(struct marker_event *event)
{
	if (event->fd >= 0 && clock_ring__open(&event->ring, event->fd, RING_PAGES))
		event->fd = -1;
}

static void add_sample(struct marker_event *event, const union clock_ring_record *record,
		       struct marker_spool *spool)
{
	const struct marker_sample *sample = (const void *)&record->word[1];
	struct marker_block block = {
		.first		= event->position,
		.next		= event->position + 1,
		/* It is outside our pid namespace. */
		.pid_namespace	= !sample->tid,
		.pid		= sample->pid,
		.tid		= sample->tid,
		.cpu		= sample->cpu,
		.clk		= CLK_PERF,
	};
	bool has_kind = marker_kind__is_valid((u8)sample->data[0]);
	const char *name = sample->data + has_kind;
	s64 perf_ns;

	event->position++;
	if (sample->size > PERF_MARKER_SIZE_MAX ||
	    !clock_payload__get((const void *)sample->data + sample->size, CLK_PERF, &perf_ns))
		return;

	marker_packer__add(&spool->packer, perf_ns,
			   has_kind ? sample->data[0] : PERF_MARKER_INSTANT, name,
			   strnlen(name, sample->size - has_kind));
	marker_spool__finish(spool, &block);
	spool->nr_markers++;
}

void marker_event__drain(struct marker_event *event, struct marker_spool *spool)
{
	union clock_ring_record record;
	struct { u64 count, nr_lost; } values;
	size_t left = event->ring.data_size;

	if (!event->ring.page || !clock_ring__has_records(&event->ring))
		return;

	/* The workload may write as fast as we read. */
	while (left && marker_spool__start(spool) && clock_ring__read(&event->ring, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE)
			add_sample(event, &record, spool);
		else if (record.header.type == PERF_RECORD_LOST)
			event->position++;
		left -= min_t(size_t, left, record.header.size ?: left);
	}

	/* PERF_RECORD_LOST comes only with the next marker, if there is one. */
	if (read(event->fd, &values, sizeof(values)) == sizeof(values)) {
		spool->nr_dropped += values.nr_lost - event->nr_lost;
		event->nr_lost = values.nr_lost;
	}
}

void marker_event__close(struct marker_event *event)
{
	if (event->ring.page)
		clock_ring__close(&event->ring);
	else if (event->fd >= 0)
		close(event->fd);
}

/* The descriptor may have been closed, and its number reused. */
static int inherited_event(void)
{
	const char *text = getenv(PERF_MARKER_EVENT_ENV);
	char path[48], name[sizeof(EVENT_FILE) + 1] = "";
	u64 wanted, id;
	int fd;

	if (!text || sscanf(text, "%d:%" SCNu64, &fd, &wanted) != 2)
		return -1;

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (readlink(path, name, sizeof(name) - 1) < 0 || strcmp(name, EVENT_FILE) ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) || id != wanted)
		return -1;
	return fd;
}

int marker_event__put(unsigned int kind, const char *name, size_t len)
{
	u32 buffer[1 + PERF_MARKER_SIZE_MAX / sizeof(u32)];
	struct perf_event_marker *marker = (void *)buffer;
	int fd = inherited_event();

	if (fd < 0)
		return -ENOENT;
	if (len >= PERF_MARKER_SIZE_MAX)
		return -E2BIG;

	marker->size = 1 + len;
	marker->data[0] = kind;
	memcpy(marker->data + 1, name, len);
	return ioctl(fd, PERF_EVENT_IOC_MARKER, marker) ? -errno : 0;
}
