// SPDX-License-Identifier: GPL-2.0
/* The data of a marker is its name, with a byte for its kind in front unless it is an instant. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <clocks/payload.h>

#include "util/clocks/record/host.h"
#include "util/clocks/record/ring.h"
#include "marker-event.h"

#define RING_PAGES	256
#define EVENT_FILE	"anon_inode:[perf_event]"
/* Its value is the number of the descriptor, a colon, and the ID of the event. */
#define EVENT_ENV	"PERF_MARKER_EVENT"

struct marker_event {
	int fd;
	struct clock_ring ring;
	u64 position, nr_lost;
};

/* What follows the header of a sample. The clocks come after the data. */
struct marker_sample {
	u32 pid, tid;
	u32 cpu, reserved;
	u32 size;
	char data[];
};

struct marker_event *marker_event__new(int (*bequeath)(int fd))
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
	struct marker_event *event;
	char text[48];
	u64 id;

	/* We may be the workload of another recording. */
	unsetenv(EVENT_ENV);
	if (type < 0 || sysfs__read_int(SYNC_PMU_DIR "caps/marker_size", &size))
		return NULL;

	fd = clock_host__open_event(&attr, 0, -1);
	if (fd < 0)
		return NULL;
	event = calloc(1, sizeof(*event));
	if (event)
		event->fd = ioctl(fd, PERF_EVENT_IOC_ID, &id) ? -1 : bequeath(fd);
	close(fd);
	if (!event || event->fd < 0) {
		free(event);
		return NULL;
	}

	scnprintf(text, sizeof(text), "%d:%" PRIu64, event->fd, id);
	setenv(EVENT_ENV, text, 1);
	return event;
}

void marker_event__map(struct marker_event *event)
{
	if (event && clock_ring__open(&event->ring, event->fd, RING_PAGES))
		event->fd = -1;
}

static void add_sample(struct marker_event *event, const union clock_ring_record *record,
		       struct marker_writer *writer)
{
	const struct marker_sample *sample = (const void *)&record->word[1];
	struct marker_block block = {
		.first		= event->position,
		.next		= event->position + 1,
		/* A thread outside our pid namespace has no id in it. */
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

	marker_writer__add(writer, perf_ns, has_kind ? sample->data[0] : PERF_MARKER_INSTANT, name,
			   strnlen(name, sample->size - has_kind));
	marker_writer__finish(writer, &block);
}

void marker_event__drain(struct marker_event *event, struct marker_writer *writer)
{
	union clock_ring_record record;
	struct { u64 count, nr_lost; } values;
	size_t left = event ? event->ring.data_size : 0;

	if (!left || !clock_ring__has_records(&event->ring))
		return;

	/* The workload may write as fast as we read. */
	while (left && marker_writer__start(writer) && clock_ring__read(&event->ring, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE)
			add_sample(event, &record, writer);
		else if (record.header.type == PERF_RECORD_LOST)
			event->position++;
		left -= min_t(size_t, left, record.header.size ?: left);
	}

	/* PERF_RECORD_LOST comes only with the next marker, if there is one. */
	if (read(event->fd, &values, sizeof(values)) == sizeof(values)) {
		marker_writer__add_losses(writer, values.nr_lost - event->nr_lost, 0);
		event->nr_lost = values.nr_lost;
	}
}

void marker_event__delete(struct marker_event *event)
{
	if (event && event->ring.page)
		clock_ring__close(&event->ring);
	else if (event && event->fd >= 0)
		close(event->fd);
	free(event);
}

/* The descriptor may have been closed, and its number reused. */
static int inherited_event(void)
{
	const char *text = getenv(EVENT_ENV);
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
