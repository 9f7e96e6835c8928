// SPDX-License-Identifier: GPL-2.0
/*
 * A thread reports a wait when that ends. What it has done since its last record, and the wait
 * that it is still in, are found by an iterator, and written as a sample like the kernel's own.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/uio.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "util/backport.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/mmap.h"
#include "util/sample.h"
#include "waits-state.h"

/* For each of perf's registers, its place in struct pt_regs. */
#if defined(__x86_64__)
static const u8 places[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, 20, 20, 20, 20,
			     9, 8, 7, 6, 3, 2, 1, 0 };
#define NR_REGISTERS	ARRAY_SIZE(places)
#define PLACE(number)	places[number]
#define PLACE_OF_SP	19
#define PLACE_OF_IP	16
#elif defined(__aarch64__)
#define NR_REGISTERS	33
#define PLACE(number)	(number)
#define PLACE_OF_SP	31
#define PLACE_OF_IP	32
#else
#define NR_REGISTERS	0
#define PLACE(number)	(number)
#define PLACE_OF_SP	0
#define PLACE_OF_IP	0
#endif

/* Half of a sample is left for the rest of it. */
#define MAX_STACK_SIZE	(PERF_SAMPLE_MAX_SIZE / 2)

static void add_user_stack(struct perf_sample *sample, const struct wait_look *look,
			   const struct perf_event_attr *attr)
{
	static u64 registers[64], stack[MAX_STACK_SIZE / sizeof(u64)];
	static struct regs_dump dump;
	size_t size = min_t(size_t, attr->sample_stack_user, sizeof(stack));
	struct iovec to = { stack, size };
	struct iovec from = { (void *)(unsigned long)look->registers[PLACE_OF_SP], size };
	ssize_t got = process_vm_readv(look->tid, &to, 1, &from, 1, 0);
	int nr = 0;

	for (int i = 0; i < 64; i++) {
		if (attr->sample_regs_user & 1ULL << i)
			registers[nr++] = i < (int)NR_REGISTERS ? look->registers[PLACE(i)] : 0;
	}
	dump = (struct regs_dump) {
		.abi = PERF_SAMPLE_REGS_ABI_64, .mask = attr->sample_regs_user, .regs = registers,
	};
	sample->user_regs = &dump;
	sample->user_stack.data = (char *)stack;
	sample->user_stack.size = got > 0 ? round_down(got, sizeof(u64)) : 0;
}

static int write_look(const struct wait_look *look)
{
	static u64 buffer[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
	enum wait_output kind = look->nr_frames ? OUTPUT_WAITS : OUTPUT_TOTALS;
	const struct perf_event_attr *attr = &waits.attrs[kind];
	u64 chain[LOOK_FRAMES + 4] = { 1, PERF_CONTEXT_KERNEL };
	/* With its size, raw data fills whole words. */
	char raw[sizeof(look->record) + sizeof(u32)] = { };
	union perf_event *record = (void *)buffer;
	struct wait_record wait = look->record;
	struct perf_sample sample = {
		.id = waits.events[kind]->core.id[0], .ip = look->nr_frames ? look->frames[0] : 0,
		.pid = look->pid, .tid = look->tid, .cpu = wait.flags >> WAIT_CPU_SHIFT,
		.period = 1, .callchain = (void *)chain, .raw_data = raw, .raw_size = sizeof(raw),
		.time = look->time_ns - waits.stamp_ns + waits.stamp_time,
	};

	wait.stamp_ns = 0;
	memcpy(raw, &wait, sizeof(wait));
	for (u64 i = 0; i < look->nr_frames; i++)
		chain[++*chain] = look->frames[i];
	if (look->nr_frames && NR_REGISTERS) {
		if (attr->sample_stack_user) {
			add_user_stack(&sample, look, attr);
		} else {
			chain[++*chain] = PERF_CONTEXT_USER;
			chain[++*chain] = look->registers[PLACE_OF_IP];
		}
	}

	record->header = (struct perf_event_header) {
		PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
		perf_event__sample_event_size(&sample, attr->sample_type, attr->read_format, 0),
	};
	perf_event__synthesize_sample(record, attr->sample_type, attr->read_format, 0, &sample);
	return waits.output.push(waits.evlist->mmap ?: waits.evlist->overwrite_mmap,
				 waits.output.context, record, record->header.size);
}

int waits__look(bool is_last)
{
	struct wait_look look;
	FILE *looks;
	int fd, err = 0;

	if (!waits.stamp_ns)
		return 0;

	waits.skel->bss->look_is_last = is_last;
	fd = waits__iterate(waits.skel->links.look_at);
	if (fd < 0)
		return -1;
	looks = fdopen(fd, "r");
	if (!looks) {
		close(fd);
		pr_err("Out of memory.\n");
		return -1;
	}

	while (!err && fread(&look, sizeof(look), 1, looks) == 1)
		err = write_look(&look);
	fclose(looks);
	return err;
}
