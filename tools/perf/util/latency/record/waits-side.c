// SPDX-License-Identifier: GPL-2.0
/*
 * The names and maps of the recorded processes. A CPU-wide event reports those of all processes,
 * and no BPF program can filter them, so that is done here. A process that joins the recording
 * later is described from /proc.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/threadmap.h>

#include "util/backport.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/thread_map.h"
#include "segment.h"
#include "waits-state.h"

/* A record that the end of a ring has cut in two. */
static struct {
	union {
		struct perf_event_header header;
		char bytes[PERF_SAMPLE_MAX_SIZE];
	} __aligned(8);
	size_t size;
} cut;

static bool find(u32 pid, struct wait_process *process)
{
	return !bpf_map_lookup_elem(bpf_map__fd(waits.skel->maps.processes), &pid, process);
}

/* Looks need the time of a sample, and only the kernel can read that clock. */
static void note_stamp(union perf_event *record)
{
	struct evsel *evsel = waits.events[OUTPUT_TOTALS];
	struct perf_sample sample;
	struct wait_record wait;

	if (evlist__event2evsel(waits.evlist, record) != evsel)
		return;

	perf_sample__init(&sample, /*all=*/false);
	if (!evsel__parse_sample(evsel, record, &sample) && sample.raw_size >= sizeof(wait)) {
		memcpy(&wait, sample.raw_data, sizeof(wait));
		if (wait.stamp_ns > waits.stamp_ns) {
			waits.stamp_ns = wait.stamp_ns;
			waits.stamp_time = sample.time;
		}
	}
	perf_sample__exit(&sample);
}

static bool is_wanted(union perf_event *record)
{
	struct wait_process process;

	if (record->header.type == PERF_RECORD_SAMPLE)
		note_stamp(record);
	if (waits.skel->bss->wants_all)
		return true;

	switch (record->header.type) {
	case PERF_RECORD_FORK:
		/* This record is made just before the program hears of the child. */
		return find(record->fork.pid, &process) ||
		       (find(record->fork.ppid, &process) && process.is_target);
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_NAMESPACES:
		/* All of these start with the pid. */
		return find(record->comm.pid, &process);
	default:
		return true;
	}
}

int waits__filter(struct mmap *map, void *context, void *bytes, size_t size,
		  int (*push)(struct mmap *map, void *context, void *bytes, size_t size))
{
	void *end = bytes + size, *kept;
	int err = 0;

	if (!waits.skel)
		return push(map, context, bytes, size);

	/* Records are aligned, so a header is never cut. */
	if (cut.size) {
		size_t rest = min(cut.header.size - cut.size, size);

		memcpy(cut.bytes + cut.size, bytes, rest);
		bytes += rest;
		if (cut.size + rest == cut.header.size && is_wanted((void *)cut.bytes))
			err = push(map, context, cut.bytes, cut.header.size);
		cut.size = 0;
	}

	for (kept = bytes; !err && bytes < end;) {
		union perf_event *record = bytes;

		if (record->header.size < sizeof(record->header))
			break;
		if (record->header.size > end - bytes) {
			cut.size = end - bytes;
			memcpy(cut.bytes, bytes, cut.size);
			break;
		}
		bytes += record->header.size;
		if (is_wanted(record))
			continue;
		if (kept < (void *)record)
			err = push(map, context, kept, (void *)record - kept);
		kept = bytes;
	}
	return err ?: kept < bytes ? push(map, context, kept, bytes - kept) : 0;
}

/* It is no error if the process, or one of its threads, has gone meanwhile. */
static void describe(pid_t pid)
{
	struct perf_thread_map *threads = thread_map__new_by_pid(pid);
	struct perf_thread_map *leader = thread_map__new_by_tid(pid);
	const struct waits_output *out = &waits.output;
	union perf_event record;

	if (threads && leader)
		perf_event__synthesize_thread_map(out->tool, leader, out->process, out->machine,
						  waits.opts->synth & PERF_SYNTH_MMAP,
						  waits.opts->sample_address);
	for (int i = 0; threads && i < perf_thread_map__nr(threads); i++) {
		if (perf_thread_map__pid(threads, i) != pid)
			perf_event__synthesize_comm(out->tool, &record,
						    perf_thread_map__pid(threads, i), out->process,
						    out->machine);
	}
	perf_thread_map__put(threads);
	perf_thread_map__put(leader);
}

static bool has_gone(pid_t pid)
{
	return kill(pid, 0) && errno == ESRCH;
}

int waits__take_news(void *context __maybe_unused, void *data, size_t size __maybe_unused)
{
	const struct waits_output *out = &waits.output;
	const struct wait_news *news = data;
	union perf_event record = { };

	if (!news->pid)
		return 0;
	describe(news->pid);

	/* The thread may have gone by now, and its name with it. */
	record.comm = (struct perf_record_comm) {
		{ PERF_RECORD_COMM, 0, sizeof(record.comm) + out->machine->id_hdr_size },
		news->pid, news->tid, "",
	};
	memcpy(record.comm.comm, news->name, sizeof(news->name) - 1);
	return perf_tool__process_synth_event(out->tool, &record, out->machine, out->process);
}

void waits__synthesize(void)
{
	struct wait_process process;
	u32 pid, next;
	bool has_next;
	int fd;

	if (!waits.is_started)
		return;

	fd = bpf_map__fd(waits.skel->maps.processes);
	for (has_next = !bpf_map_get_next_key(fd, NULL, &next); has_next;) {
		pid = next;
		has_next = !bpf_map_get_next_key(fd, &pid, &next);
		if (!find(pid, &process) || process.is_given)
			continue;

		/* The rings may still have records of a process that has only just gone. */
		if (!has_gone(pid)) {
			if (segment__is_recorded())
				continue;
			describe(pid);
		} else if (process.is_gone) {
			bpf_map_delete_elem(fd, &pid);
		} else {
			process.is_gone = true;
			bpf_map_update_elem(fd, &pid, &process, BPF_EXIST);
		}
	}
}
