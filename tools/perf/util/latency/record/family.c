// SPDX-License-Identifier: GPL-2.0
/*
 * A daemon leaves its parent, and a short program is gone before /proc can be read.
 * So the workload is followed with a dummy event, whose records stay out of the file.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/threadmap.h>

#include "util/evlist.h"
#include "util/clocks/record/host.h"
#include "util/clocks/record/ring.h"
#include "util/latency/model/ids.h"
#include "family.h"

#define RING_PAGES	16
/* /proc can change while we follow the parents, so the walk needs a limit. */
#define MAX_DEPTH	1024

struct family {
	/* A set of pids. */
	struct hashmap members;
	int nr_rings;
	struct clock_ring rings[];
};

static void follow(struct family *family, pid_t workload, int cpu)
{
	struct clock_ring *ring = &family->rings[family->nr_rings];
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.inherit	= 1,
		.task		= 1,
		.mmap2		= 1,
		.mmap_data	= 1,
	};

	if (clock_ring__open(ring, clock_host__open_event(&attr, workload, cpu), RING_PAGES))
		return;

	/* The mapping keeps the event alive, and the recording may be short of descriptors. */
	close(ring->fd);
	ring->fd = -1;
	family->nr_rings++;
}

struct family *family__new(struct evlist *evlist)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	struct family *family = calloc(1, sizeof(*family) +
					  perf_cpu_map__nr(cpus) * sizeof(*family->rings));
	pid_t workload = evlist->workload.pid;
	struct perf_cpu cpu;
	int i;

	if (family) {
		id_map__init(&family->members);
		for (i = 0; i < perf_thread_map__nr(evlist->core.threads); i++)
			hashmap__add(&family->members,
				     perf_thread_map__pid(evlist->core.threads, i), 0);
	}
	if (family && workload > 0) {
		hashmap__add(&family->members, workload, 0);
		perf_cpu_map__for_each_cpu(cpu, i, cpus)
			follow(family, workload, cpu.cpu);
	}
	perf_cpu_map__put(cpus);
	return family;
}

void family__delete(struct family *family)
{
	if (!family)
		return;

	for (int i = 0; i < family->nr_rings; i++)
		clock_ring__close(&family->rings[i]);
	hashmap__clear(&family->members);
	free(family);
}

bool family__update(struct family *family,
		    void (*mapped)(void *context, pid_t pid, u64 inode, const char *name),
		    void *context)
{
	/* A ring cuts a long record short. The rest of the union ends its name. */
	union {
		union clock_ring_record record;
		struct perf_record_fork fork;
		struct perf_record_mmap2 mmap;
	} event = { .mmap = { } };
	const struct perf_event_header *header = &event.record.header;
	bool is_busy = false;

	for (int i = 0; i < family->nr_rings; i++) {
		struct clock_ring *ring = &family->rings[i];
		size_t done = 0;

		/* The workload may write as fast as we read. */
		while (done < ring->data_size && clock_ring__read(ring, &event.record)) {
			bool is_process = event.fork.tid == event.fork.pid;

			done += header->size;
			if (header->type == PERF_RECORD_MMAP2)
				mapped(context, event.mmap.pid, event.mmap.ino,
				       event.mmap.filename);
			else if (header->type == PERF_RECORD_FORK && is_process)
				hashmap__add(&family->members, event.fork.pid, 0);
			else if (header->type == PERF_RECORD_EXIT && is_process)
				hashmap__delete(&family->members, event.fork.pid, NULL, NULL);
		}
		is_busy |= done > ring->data_size / 4;
	}
	return is_busy;
}

static pid_t parent_of(pid_t pid)
{
	char path[48], text[128] = "", *name_end;
	FILE *fp;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fp = fopen(path, "re");
	if (!fp)
		return 0;

	/* "PID (NAME) STATE PARENT ...", where the name can hold any byte. */
	name_end = memrchr(text, ')', fread(text, 1, sizeof(text) - 1, fp));
	fclose(fp);
	return name_end && sscanf(name_end, ") %*c %d", &pid) == 1 ? pid : 0;
}

bool family__has(const struct family *family, pid_t pid)
{
	for (int depth = 0; pid > 0 && depth < MAX_DEPTH; depth++, pid = parent_of(pid)) {
		if (hashmap__find(&family->members, pid, NULL))
			return true;
	}
	return false;
}
