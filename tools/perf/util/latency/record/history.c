// SPDX-License-Identifier: GPL-2.0
/*
 * The segments of one recorder have the same events and ids, so their records can go into one
 * file as they are. Only those that describe a state need care: the threads and their maps are
 * worked out for the start of the file, and the sync points are written anew, each of them once.
 */
#include <errno.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/bitmap.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/clocks/record/host.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/session.h"
#include "history.h"
#include "log-notes.h"
#include "marker-block.h"
#include "tasks.h"

/* No block of markers spans more time than this, and no line waits longer to be read. */
#define BLOCK_NS	((s64)NSEC_PER_SEC)
/* The last sync points of all CPUs are taken within this time, after the last records. */
#define LAST_POINTS_NS	(100 * (s64)NSEC_PER_MSEC)

struct history {
	struct segment *segments;
	size_t nr;
	/* As they were when the oldest segment began. */
	struct tasks *tasks;
	/* It is of the first segment, and is kept for its list of events. */
	struct perf_data data;
	struct perf_session *session;
};

struct history_cut {
	struct history *history;
	/* The segments, mapped; those before @first only say what state there was. */
	struct perf_file_header **files;
	size_t first;
	s64 from_ns;
	/* The clock of the samples, and the first time on it that is kept. */
	enum clk clk;
	u64 from;
	struct clock_model *clocks;
	char *clock_records;
	size_t clock_size;
	bool has_samples;
	u64 data_size;
};

/* Move *@record on to the next one of @file, or from NULL to the first. False at the end. */
static bool next_record(struct perf_file_header *file, union perf_event **record)
{
	void *data = (void *)file + file->data.offset;
	void *next = *record ? (void *)*record + (*record)->header.size : data;

	*record = next;
	return next < data + file->data.size;
}

static int out_of_memory(void)
{
	pr_err("Out of memory for the recording. Try a smaller --memory.\n");
	return -1;
}

struct history *history__new(void)
{
	struct history *history = calloc(1, sizeof(*history));

	if (history)
		history->tasks = tasks__new();
	if (history && history->tasks)
		return history;
	free(history);
	return NULL;
}

void history__delete(struct history *history)
{
	if (!history)
		return;
	for (size_t i = 0; i < history->nr; i++)
		close(history->segments[i].fd);
	if (history->session)
		perf_session__delete(history->session);
	tasks__delete(history->tasks);
	free(history->segments);
	free(history);
}

static int read_events(struct history *history, int fd)
{
	struct perf_session *session;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	history->data = (struct perf_data) {
		.path = path, .mode = PERF_DATA_MODE_READ, .force = true,
	};
	session = perf_session__new(&history->data, NULL);
	history->data.path = NULL;
	if (IS_ERR(session)) {
		pr_err("The recorder's output cannot be read.\n");
		return -1;
	}

	/* The open file would keep that segment in memory. */
	close(history->data.file.fd);
	history->data.file.fd = -1;
	history->session = session;
	return 0;
}

int history__add(struct history *history, const struct segment *segment)
{
	if (!array__push(history->segments, history->nr)) {
		close(segment->fd);
		return out_of_memory();
	}
	history->segments[history->nr - 1] = *segment;
	return history->session ? 0 : read_events(history, segment->fd);
}

const struct segment *history__segments(const struct history *history, size_t *nr)
{
	*nr = history->nr;
	return history->segments;
}

u64 history__size(const struct history *history)
{
	u64 size = 0;

	for (size_t i = 0; i < history->nr; i++)
		size += history->segments[i].size;
	return size;
}

static struct perf_file_header *map_segment(const struct segment *segment)
{
	void *file = mmap(NULL, segment->size, PROT_READ, MAP_SHARED, segment->fd, 0);

	return file == MAP_FAILED ? NULL : file;
}

/* 0 for a record that has none. */
static u64 time_of(const struct history *history, union perf_event *record)
{
	u64 time = 0;

	if (record->header.type < PERF_RECORD_USER_TYPE_START)
		evlist__parse_sample_timestamp(history->session->evlist, record, &time);
	return time == UINT64_MAX ? 0 : time;
}

/* A record of a task that was synthesized follows the timed ones before it in the file. */
static u64 task_time(const struct history *history, union perf_event *record, u64 *latest)
{
	u64 time = time_of(history, record);

	*latest = max(*latest, time);
	return time ?: *latest;
}

struct change {
	u64 time;
	size_t number;
	union perf_event *record;
};

static int by_time(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return a->time != b->time ? (a->time > b->time ? 1 : -1) : a->number > b->number ? 1 : -1;
}

/* Bring the tasks up to the time @end with the records of the @nr @files. Returns 0 or -ENOMEM. */
static int advance_tasks(struct history *history, struct perf_file_header **files, size_t nr,
			 u64 end)
{
	struct change *changes = NULL;
	size_t nr_changes = 0;
	u64 latest = 0;
	int err = 0;

	for (size_t i = 0; i < nr; i++) {
		for (union perf_event *record = NULL; next_record(files[i], &record);) {
			u64 time = tasks__wants(record) ? task_time(history, record, &latest) : end;

			if (time >= end)
				continue;
			if (array__push(changes, nr_changes))
				changes[nr_changes - 1] = (struct change) {
					time, nr_changes, record,
				};
			else
				err = -ENOMEM;
		}
	}

	if (nr_changes)
		qsort(changes, nr_changes, sizeof(*changes), by_time);
	for (size_t i = 0; !err && i < nr_changes; i++)
		err = tasks__apply(history->tasks, changes[i].record);
	free(changes);
	return err;
}

int history__drop_oldest(struct history *history)
{
	struct segment oldest = history->segments[0];
	struct perf_file_header *file = map_segment(&oldest);
	int err = file ? advance_tasks(history, &file, 1, UINT64_MAX) : -ENOMEM;

	tasks__prune(history->tasks, clock_host__now(CLOCK_MONOTONIC_RAW), oldest.start_ns);
	if (file)
		munmap(file, oldest.size);
	close(oldest.fd);
	memmove(history->segments, history->segments + 1, --history->nr * sizeof(oldest));
	return err ? out_of_memory() : 0;
}

static bool is_private(const union perf_event *record, u64 subtype)
{
	return record->header.type == PERF_RECORD_EVENT_UPDATE &&
	       record->event_update.type == subtype;
}

/* Each file says all about itself. The last one counts, but the states of NTP add up. */
static int read_clocks(struct history_cut *cut, struct clock_meta *all, u64 *event_id)
{
	s64 start_ns = 0;
	int err = 0;

	for (size_t i = cut->first; i < cut->history->nr; i++) {
		struct clock_meta meta = { };

		for (union perf_event *record = NULL; next_record(cut->files[i], &record);) {
			if (!is_private(record, PERF_EVENT_UPDATE__CLOCKS))
				continue;
			*event_id = record->event_update.id;
			err |= clock_format__read((void *)record + CLOCK_RECORD_BODY,
						  record->header.size - CLOCK_RECORD_BODY,
						  cut->clocks, &meta);
		}
		for (size_t j = 0; j < meta.nr_ntp; j++) {
			if (!all->nr_ntp || meta.ntp[j].raw_ns > all->ntp[all->nr_ntp - 1].raw_ns)
				err |= clock_meta__add_ntp(all, &meta.ntp[j]);
		}
		start_ns = start_ns ?: meta.start_raw_ns;
		free(meta.ntp);
		meta.ntp = all->ntp;
		meta.nr_ntp = all->nr_ntp;
		all->ntp = NULL;
		clock_meta__exit(all);
		*all = meta;
	}
	cut->from_ns = max(cut->from_ns, start_ns);
	all->start_raw_ns = cut->from_ns;
	return err;
}

static int write_to_file(void *file, void *record, size_t size)
{
	return fwrite(record, size, 1, file) == 1 ? 0 : -ENOMEM;
}

static int join_clocks(struct history_cut *cut)
{
	struct clock_writer writer = {
		write_to_file, open_memstream(&cut->clock_records, &cut->clock_size), 0,
	};
	struct clock_meta meta = { }, written = { };
	char *text = NULL;
	size_t size = 0;
	FILE *lines = open_memstream(&text, &size);

	if (!lines || !writer.context || read_clocks(cut, &meta, &writer.event_id))
		return -1;

	clock_meta__print_changes(&meta, &written, lines);
	clock_meta__print_zone(&meta, lines);
	clock_meta__print_ntp(&meta, 0, lines);
	clock_format__start_file(cut->clocks, /*keep_all=*/true);
	return fclose(lines) || clock_format__write_model(&writer, cut->clocks) ||
	       clock_format__write_text(&writer, text, size) || fclose(writer.context);
}

static s64 convert(const struct history_cut *cut, s64 raw_ns, enum clk clk)
{
	struct clock_answer answer;

	clock_model__convert(cut->clocks, CLK_MONO_RAW, clk, -1, (struct clock_time) { raw_ns, 0 },
			     &answer);
	return answer.nr ? answer.time->value : 0;
}

s64 history_cut__end(const struct history_cut *cut)
{
	s64 first_ns, last_ns = cut->from_ns;

	clock_model__extent(cut->clocks, CLK_MONO_RAW, &first_ns, &last_ns);
	return max(last_ns - LAST_POINTS_NS, cut->from_ns);
}

s64 history_cut__sample_time(const struct history_cut *cut, s64 raw_ns)
{
	return convert(cut, clamp(raw_ns, cut->from_ns, history_cut__end(cut)), cut->clk);
}

/* The first entry of a block starts with its stamp, seven bits to a byte. */
static bool is_old_block(const struct history_cut *cut, const union perf_event *record)
{
	const struct marker_block *block = (const void *)record + CLOCK_RECORD_BODY;
	u64 stamp = 0;

	for (u32 i = 0; i < min(le32toh(block->size), 9U); i++) {
		stamp |= (u64)(block->entries[i] & 0x7f) << 7 * i;
		if (block->entries[i] < 0x80)
			return (s64)stamp < convert(cut, cut->from_ns - BLOCK_NS, block->clk);
	}
	return false;
}

static bool are_old_notes(const struct history_cut *cut, const union perf_event *record)
{
	const struct log_notes_head *head = (const void *)record + CLOCK_RECORD_BODY;

	return (s64)le64toh(head->last_ns) < convert(cut, cut->from_ns - BLOCK_NS, CLK_MONO);
}

/* Is it to be copied from segment number @i? Up to its first real record, it @is_heading. */
static bool is_kept(const struct history_cut *cut, size_t i, union perf_event *record,
		    bool is_heading, u64 *latest)
{
	u64 time;

	if (tasks__wants(record))
		return task_time(cut->history, record, latest) >= cut->from && !is_heading;
	if (i < cut->first || is_private(record, PERF_EVENT_UPDATE__CLOCKS))
		return false;
	if (is_private(record, PERF_EVENT_UPDATE__MARKERS))
		return !is_old_block(cut, record);
	if (is_private(record, PERF_EVENT_UPDATE__LOG_NOTES))
		return !are_old_notes(cut, record);
	if (is_heading)
		return i == cut->first;
	time = time_of(cut->history, record);
	return !time || time >= cut->from || record->header.type == PERF_RECORD_KSYMBOL;
}

static void write_records(const struct history_cut *cut, FILE *out)
{
	struct history *history = cut->history;
	u64 latest = 0;

	fwrite(cut->clock_records, cut->clock_size, 1, out);
	for (size_t i = 0; i < history->nr; i++) {
		bool is_heading = true;

		for (union perf_event *record = NULL; next_record(cut->files[i], &record);) {
			u32 type = record->header.type;

			if (type == PERF_RECORD_FINISHED_INIT && i == cut->first &&
			    cut->has_samples)
				tasks__write(history->tasks,
					     evlist__id_hdr_size(history->session->evlist), out);
			if ((cut->has_samples || type == PERF_RECORD_EVENT_UPDATE) &&
			    is_kept(cut, i, record, is_heading, &latest))
				fwrite(record, record->header.size, 1, out);
			is_heading &= type != PERF_RECORD_FINISHED_INIT;
		}
	}
}

static ssize_t count_bytes(void *count, const char *bytes __maybe_unused, size_t size)
{
	*(u64 *)count += size;
	return size;
}

static int count_records(struct history_cut *cut)
{
	FILE *counter = fopencookie(&cut->data_size, "w",
				    (cookie_io_functions_t) { .write = count_bytes });

	if (counter)
		write_records(cut, counter);
	return !counter || fclose(counter);
}

struct history_cut *history__cut(struct history *history, s64 from_ns, bool has_samples)
{
	const struct perf_event_attr *attr = &evlist__first(history->session->evlist)->core.attr;
	struct history_cut *cut = calloc(1, sizeof(*cut));

	if (!cut)
		goto failed;
	*cut = (struct history_cut) {
		.history = history, .from_ns = from_ns, .clocks = clock_model__new(),
		.has_samples = has_samples, .files = calloc(history->nr, sizeof(*cut->files)),
		.clk = attr->use_clockid ? clk__from_clockid(attr->clockid) : CLK_PERF,
	};
	if (!cut->clocks || !cut->files)
		goto failed;

	for (size_t i = 0; i < history->nr; i++) {
		cut->files[i] = map_segment(&history->segments[i]);
		if (!cut->files[i])
			goto failed;
		if (history->segments[i].start_ns <= from_ns)
			cut->first = i;
	}
	if (join_clocks(cut))
		goto failed;

	cut->from = convert(cut, cut->from_ns, cut->clk) ?: 1;
	if (has_samples && advance_tasks(history, cut->files, history->nr, cut->from))
		goto failed;
	if (!count_records(cut))
		return cut;
failed:
	out_of_memory();
	return NULL;
}

u64 history_cut__size(const struct history_cut *cut)
{
	size_t last = cut->history->nr - 1;

	return cut->history->segments[last].size - cut->files[last]->data.size + cut->data_size;
}

/* What comes before the data and after it is that of the newest segment. */
void history_cut__write(const struct history_cut *cut, FILE *out)
{
	size_t last = cut->history->nr - 1;
	struct perf_file_header *file = cut->files[last], header = *file;
	size_t nr_features = bitmap_weight(header.adds_features, HEADER_FEAT_BITS);
	struct perf_file_section *table = (void *)file + file->data.offset + file->data.size;

	header.data.size = cut->data_size;
	fwrite(&header, sizeof(header), 1, out);
	fwrite(file + 1, header.data.offset - sizeof(header), 1, out);
	write_records(cut, out);
	for (size_t i = 0; i < nr_features; i++) {
		struct perf_file_section section = table[i];

		section.offset += header.data.size - file->data.size;
		fwrite(&section, sizeof(section), 1, out);
	}
	table += nr_features;
	fwrite(table, (void *)file + cut->history->segments[last].size - (void *)table, 1, out);
}
