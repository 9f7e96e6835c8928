// SPDX-License-Identifier: GPL-2.0
#include <clocks/array.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/sample.h"
#include "chains.h"
#include "code-maps.h"
#include "unwinder.h"

#define MAX_FRAMES	1024
/* A buffer that a burst has made larger than this is given back. */
#define KEPT_SIZE	(16 << 20)
/* No record has this type. It fills the space that a sample has given up. */
#define RECORD_HOLE	0

struct round {
	void *bytes;
	size_t size, room;
};

/* A record that changes the maps, or a sample that still has its stack. */
struct task {
	u64 time;
	union perf_event *record;
};

struct chains {
	struct evlist *evlist;
	chains_write_t write;
	void *context;
	/* The bits of sample_type that are taken out. */
	u64 removed;
	struct code_maps *maps;
	struct round held, open;
	struct task *tasks;
	size_t nr_tasks;
};

static int out_of_memory(void)
{
	pr_err("Out of memory while unwinding stacks. Try smaller rings, with -m.\n");
	return -1;
}

static bool copies_stacks(const struct evsel *evsel)
{
	return evsel->core.attr.sample_stack_user;
}

/* Registers stay only if the user has asked for them by name. */
static u64 removed_bits(const struct record_opts *opts)
{
	return PERF_SAMPLE_STACK_USER | (opts->sample_user_regs ? 0 : PERF_SAMPLE_REGS_USER);
}

void chains__prepare(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;

	/* --aio would write from the rings, past the filter. */
	opts->nr_cblocks = 0;
	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_clock(evsel))
			evsel__set_sample_bit(evsel, ADDR);
	}
}

void chains__config(struct evlist *evlist, const struct record_opts *opts)
{
	const char *obstacle = opts->threads_spec ? "with --threads" :
			       !unwinder__knows_architecture() ? "on this architecture" : NULL;
	bool has_changed = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		/* These come with dwarf call graphs, so that libdw can read other memory. */
		if (attr->sample_stack_user && !opts->sample_address) {
			evsel__reset_sample_bit(evsel, DATA_SRC);
			attr->mmap_data = 0;
		}
		/* An event with a call graph of its own keeps the size of the general one. */
		if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
			attr->sample_stack_user = 0;
		if (!copies_stacks(evsel))
			continue;

		evsel__set_sample_bit(evsel, CALLCHAIN);
		if (obstacle) {
			attr->sample_type &= ~removed_bits(opts);
			attr->sample_regs_user = opts->sample_user_regs;
			attr->sample_stack_user = 0;
			attr->exclude_callchain_user = 0;
			has_changed = true;
		}
	}
	if (has_changed)
		pr_warning("[ perf record: stacks cannot be unwound %s, so frame pointers are followed ]\n",
			   obstacle);
}

int chains__start(struct chains **result, struct evlist *evlist, const struct record_opts *opts,
		  chains_write_t write, void *context)
{
	struct chains *chains;
	bool is_needed = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!copies_stacks(evsel))
			continue;
		attr->sample_type &= ~removed_bits(opts);
		attr->exclude_callchain_user = 0;
		is_needed = true;
	}
	if (!is_needed)
		return 0;

	chains = malloc(sizeof(*chains));
	if (!chains)
		return out_of_memory();
	*chains = (struct chains) {
		.evlist = evlist, .write = write, .context = context,
		.removed = removed_bits(opts), .maps = code_maps__new(),
	};
	if (!chains->maps) {
		free(chains);
		return out_of_memory();
	}
	*result = chains;
	return 0;
}

void chains__delete(struct chains *chains)
{
	if (!chains)
		return;

	code_maps__delete(chains->maps);
	free(chains->held.bytes);
	free(chains->open.bytes);
	free(chains->tasks);
	free(chains);
}

void chains__see(struct chains *chains, const union perf_event *record)
{
	if (chains && record->header.type == PERF_RECORD_MMAP2 && code_maps__wants(record))
		code_maps__update(chains->maps, record);
}

int chains__add(struct chains *chains, const void *bytes, size_t size)
{
	struct round *round = &chains->open;

	if (round->size + size > round->room) {
		size_t room = (round->size + size) * 3 / 2;
		void *grown = realloc(round->bytes, room);

		if (!grown)
			return out_of_memory();
		round->bytes = grown;
		round->room = room;
	}
	memcpy(round->bytes + round->size, bytes, size);
	round->size += size;
	return 0;
}

/* The record at @offset, or NULL if there is no whole one. */
static union perf_event *record_at(const struct round *round, size_t offset)
{
	union perf_event *record = round->bytes + offset;

	return round->size - offset >= sizeof(record->header) &&
	       record->header.size >= sizeof(record->header) &&
	       record->header.size <= round->size - offset ? record : NULL;
}

static void set_goroutine(union perf_event *record, u64 sample_type, u32 goroutine)
{
	u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	if (sample_type & PERF_SAMPLE_ADDR)
		record->sample.array[hweight64(sample_type & before)] = goroutine;
}

/*
 * Change a sample in its place:
 *
 *   ... | kernel chain | raw data, branches | registers, stack | rest
 *   ... | kernel chain, user chain | raw data, branches | rest | hole
 */
static void convert(struct chains *chains, struct evsel *evsel, union perf_event *record,
		    struct perf_sample *sample)
{
	u64 user[1 + MAX_FRAMES], *stack = (void *)record + sample->user_stack.offset;
	u64 *cut = stack, *rest = stack + (*stack ? *stack / sizeof(u64) + 2 : 1);
	u64 *end = (void *)record + record->header.size, *middle, *to;
	struct ip_callchain *chain = sample->callchain;
	size_t nr_kernel = 0, nr_user = 0, room;
	u32 goroutine = 0;

	if (chains->removed & PERF_SAMPLE_REGS_USER)
		cut = (sample->user_regs->abi ? sample->user_regs->regs : stack) - 1;
	middle = chain->ips + chain->nr;
	while (nr_kernel < chain->nr && chain->ips[nr_kernel] != PERF_CONTEXT_USER)
		nr_kernel++;

	room = min_t(size_t, (rest - cut), ARRAY_SIZE(user));
	user[0] = PERF_CONTEXT_USER;
	if (room > 2)
		nr_user = unwinder__walk(chains->maps, sample, user + 1, room - 1, &goroutine);
	nr_user += !!nr_user;
	if (evsel__is_clock(evsel))
		set_goroutine(record, evsel->core.attr.sample_type, goroutine);

	chain->nr = nr_kernel + nr_user;
	to = memmove(chain->ips + chain->nr, middle, (cut - middle) * sizeof(u64));
	memcpy(chain->ips + nr_kernel, user, nr_user * sizeof(u64));
	to = memmove(to + (cut - middle), rest, (end - rest) * sizeof(u64));
	to += end - rest;

	record->header.size = (void *)to - (void *)record;
	if (to < end)
		*(struct perf_event_header *)to = (struct perf_event_header) {
			.type = RECORD_HOLE, .size = (end - to) * sizeof(u64),
		};
}

static void unwind(struct chains *chains, union perf_event *record)
{
	struct evsel *evsel = evlist__event2evsel(chains->evlist, record);
	struct perf_sample sample;
	int err;

	/* The record is still as the kernel wrote it. */
	perf_sample__init(&sample, /*all=*/false);
	evsel->core.attr.sample_type |= chains->removed;
	err = evsel__parse_sample(evsel, record, &sample);
	evsel->core.attr.sample_type &= ~chains->removed;

	/* A reader would refuse such a sample too, and it may hold a stack. */
	if (err)
		record->header.type = RECORD_HOLE;
	else
		convert(chains, evsel, record, &sample);
	perf_sample__exit(&sample);
}

static int add_tasks(struct chains *chains, const struct round *round)
{
	union perf_event *record;

	for (size_t at = 0; (record = record_at(round, at)); at += record->header.size) {
		struct task *task;

		if (record->header.type == PERF_RECORD_SAMPLE) {
			struct evsel *evsel = evlist__event2evsel(chains->evlist, record);

			/* No reader could parse it, and it may hold a stack. */
			if (!evsel)
				record->header.type = RECORD_HOLE;
			if (!evsel || !copies_stacks(evsel))
				continue;
		} else if (!code_maps__wants(record)) {
			continue;
		}

		task = array__push(chains->tasks, chains->nr_tasks);
		if (!task)
			return out_of_memory();
		task->record = record;
		evlist__parse_sample_timestamp(chains->evlist, record, &task->time);
	}
	return 0;
}

static int earliest_task_first(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->record > b->record) - (a->record < b->record);
}

static int write_round(struct chains *chains, struct round *round)
{
	size_t limit = min_t(size_t, chains->evlist->core.mmap_len, CHAINS_WRITE_MAX);
	union perf_event *record;
	size_t size = 0;
	int err = 0;

	for (size_t at = 0; !err && (record = record_at(round, at));) {
		size_t length = record->header.size;

		at += length;
		if (record->header.type == RECORD_HOLE)
			continue;
		if (size + length > limit) {
			err = chains->write(chains->context, round->bytes, size);
			size = 0;
		}
		memmove(round->bytes + size, record, length);
		size += length;
	}
	if (!err && size)
		err = chains->write(chains->context, round->bytes, size);

	if (round->room > KEPT_SIZE && round->size < round->room / 4) {
		zfree(&round->bytes);
		round->room = 0;
	}
	round->size = 0;
	return err;
}

int chains__end_round(struct chains *chains)
{
	struct round written;
	size_t done = 0;
	bool has_old;
	u64 limit;
	int err;

	if (!chains)
		return 0;

	/* Every record that is older than the last of the held round has been read by now. */
	has_old = chains->nr_tasks;
	limit = has_old ? chains->tasks[chains->nr_tasks - 1].time : 0;
	err = add_tasks(chains, &chains->open);
	if (err) {
		chains->nr_tasks = 0;
		chains->held.size = 0;
		chains->open.size = 0;
		return err;
	}

	if (chains->nr_tasks) {
		qsort(chains->tasks, chains->nr_tasks, sizeof(*chains->tasks), earliest_task_first);
		for (; has_old && done < chains->nr_tasks && chains->tasks[done].time <= limit;
		     done++) {
			union perf_event *record = chains->tasks[done].record;

			if (record->header.type == PERF_RECORD_SAMPLE)
				unwind(chains, record);
			else
				code_maps__update(chains->maps, record);
		}
		chains->nr_tasks -= done;
		memmove(chains->tasks, chains->tasks + done,
			chains->nr_tasks * sizeof(*chains->tasks));
	}

	written = chains->held;
	chains->held = chains->open;
	chains->open = written;
	return write_round(chains, &chains->open);
}

int chains__flush(struct chains *chains)
{
	return chains__end_round(chains) ?: chains__end_round(chains);
}
