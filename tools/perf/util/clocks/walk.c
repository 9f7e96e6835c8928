// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <clocks/array.h>

#include "../data.h"
#include "../debug.h"
#include "../evlist.h"
#include "../evsel.h"
#include "../memswap.h"
#include "../session.h"
#include "preamble.h"
#include "walk.h"

/* More than the largest record, and small enough to stay in the cache. */
#define BUFFER_SIZE	(256 * 1024)

/*
 * Several readers want the same few records. This is where the last walk found
 * them, so that the next one of that file skips the samples.
 */
static struct {
	struct walked_file {
		u64 device, inode, changed_s, changed_ns, start, end;
	} file;
	bool is_valid;
	u64 stop;
	struct stretch {
		u64 start, end;
	} *stretches;
	size_t nr;
} last_walk;

static void remember(u64 start, u64 end)
{
	struct stretch *last = last_walk.nr ? &last_walk.stretches[last_walk.nr - 1] : NULL;

	if (last && last->end == start)
		last->end = end;
	else if (array__push(last_walk.stretches, last_walk.nr))
		last_walk.stretches[last_walk.nr - 1] = (struct stretch) { start, end };
	else
		last_walk.is_valid = false;
}

static u64 first_word(const void *record, bool swapped)
{
	u64 word;

	memcpy(&word, record + sizeof(struct perf_event_header), sizeof(word));
	return swapped ? bswap_64(word) : word;
}

static void hand_out(const void *record, const struct perf_event_header *header, bool swapped,
		     clock_walk_fn fn, void *context)
{
	/* Only these words are swapped: the rest is bytes, or little-endian in any file. */
	size_t nr_words = header->type == PERF_RECORD_TIME_CONV ? 5 : 2;
	union perf_event *event = calloc(1, header->size + sizeof(event->time_conv));

	if (!event)
		return;

	memcpy(event, record, header->size);
	event->header = *header;
	if (swapped)
		mem_bswap_64((void *)event + sizeof(*header), nr_words * sizeof(u64));
	fn(context, event);
	free(event);
}

static u64 walk(int fd, struct stretch stretch, bool is_first, char *buffer, bool swapped,
		clock_walk_fn fn, void *context)
{
	u64 at = stretch.start, end = stretch.end, loaded = at, loaded_end = at;

	while (at + sizeof(struct perf_event_header) <= end) {
		struct perf_event_header header;
		const void *record;
		u64 size;

		if (loaded_end < end && at + UINT16_MAX > loaded_end) {
			ssize_t got = pread(fd, buffer, min_t(u64, BUFFER_SIZE, end - at), at);

			loaded = at;
			loaded_end = at + max_t(ssize_t, got, 0);
		}
		if (at + sizeof(header) > loaded_end)
			break;

		record = buffer + (at - loaded);
		memcpy(&header, record, sizeof(header));
		if (swapped)
			perf_event_header__bswap(&header);
		size = header.size;
		if (size < sizeof(header) || at + size > loaded_end || !header.type)
			break;

		/* The trace follows its record. */
		if (header.type == PERF_RECORD_AUXTRACE && size >= sizeof(header) + sizeof(u64)) {
			if (first_word(record, swapped) > end - at - size)
				break;
			size += first_word(record, swapped);
		}

		if (header.type == PERF_RECORD_EVENT_UPDATE ||
		    header.type == PERF_RECORD_TIME_CONV) {
			if (is_first)
				remember(at, at + size);
			if (fn)
				hand_out(record, &header, swapped, fn, context);
		}
		at += size;
	}
	return at;
}

/* Walk from @start to @end in @fd. Returns where the last whole record ends. */
static u64 clock_walk(int fd, u64 start, u64 end, bool swapped, clock_walk_fn fn, void *context)
{
	char *buffer = malloc(BUFFER_SIZE);
	struct stat st = { };
	bool is_known = !fstat(fd, &st);
	struct walked_file file = {
		st.st_dev, st.st_ino, st.st_ctim.tv_sec, st.st_ctim.tv_nsec, start, end,
	};

	if (!buffer)
		return start;

	if (last_walk.is_valid && !memcmp(&file, &last_walk.file, sizeof(file))) {
		for (size_t i = 0; i < last_walk.nr; i++)
			walk(fd, last_walk.stretches[i], false, buffer, swapped, fn, context);
	} else {
		last_walk.file = file;
		last_walk.is_valid = is_known;
		last_walk.nr = 0;
		last_walk.stop = walk(fd, (struct stretch) { start, end }, true, buffer, swapped,
				      fn, context);
	}
	free(buffer);
	return last_walk.stop;
}

void clock_walk__session(struct perf_session *session, clock_walk_fn fn, void *context)
{
	const struct perf_header *header = &session->header;

	clock_walk(perf_data__fd(session->data), header->data_offset,
		   header->data_offset + header->data_size, header->needs_swap, fn, context);
}

/* Without its format perf refuses a tracepoint, so turn each into a raw event. */
static void disown_tracepoints(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (attr->type != PERF_TYPE_TRACEPOINT)
			continue;
		attr->type = PERF_TYPE_RAW;
		if (!evsel->name &&
		    asprintf(&evsel->name, "tracepoint-%" PRIu64, (u64)attr->config) < 0)
			evsel->name = NULL;
	}
}

/* Clear the features from the first whose section is cut. Returns whether there is one. */
static bool drop_cut_features(struct perf_header *header, int fd, u64 file_size)
{
	u64 at = header->feat_offset;
	bool is_cut = false;
	int feat;

	for_each_set_bit(feat, header->adds_features, HEADER_FEAT_BITS) {
		struct perf_file_section section = { };

		is_cut |= pread(fd, &section, sizeof(section), at) != sizeof(section);
		if (header->needs_swap)
			mem_bswap_64(&section, sizeof(section));
		is_cut |= section.offset > file_size || section.size > file_size - section.offset;
		if (is_cut)
			perf_header__clear_feat(header, feat);
		at += sizeof(section);
	}
	return is_cut;
}

bool perf_session__salvage(struct perf_session *session)
{
	struct perf_header *header = &session->header;
	int fd = perf_data__fd(session->data);
	bool compressed = perf_header__has_feat(header, HEADER_COMPRESSED);
	bool is_dir = perf_header__has_feat(header, HEADER_DIR_FORMAT);
	u64 claimed = header->data_size, end;
	const char *cause = claimed ? "the file is truncated" :
				      "its recorder was killed, or is still running";
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return false;
	if (claimed && !drop_cut_features(header, fd, st.st_size) &&
	    header->feat_offset <= (u64)st.st_size) {
		perf_header__use_preamble(header, fd, /*is_whole=*/true);
		return false;
	}

	/* What the reader cannot do without, in case those features are gone. */
	if (is_dir)
		session->data->dir.version = PERF_DIR_VERSION;
	if (compressed) {
		/* No ring buffer's worth of records is larger than this by default. */
		header->env.comp_type = PERF_COMP_ZSTD;
		header->env.comp_mmap_len = 64 * 1024 * 1024;
	}

	/* The formats of tracepoints are the first feature, so with any feature they are whole. */
	if (claimed && !bitmap_empty(header->adds_features, HEADER_FEAT_BITS)) {
		pr_warning("%s: the file is truncated. It has all its records, but part of its header is lost.\n",
			   session->data->file.path);
		return false;
	}

	end = claimed ? min_t(u64, header->feat_offset, st.st_size) : (u64)st.st_size;
	end = clock_walk(fd, header->data_offset, end, header->needs_swap, NULL, NULL);
	/* A file may have been finished with no data. Its features are there, then. */
	if (!claimed && end == header->data_offset && !drop_cut_features(header, fd, st.st_size))
		return false;

	header->data_size = end - header->data_offset;
	if (header->data_offset <= (u64)st.st_size &&
	    perf_header__use_preamble(header, fd, /*is_whole=*/false)) {
		pr_warning("%s: %s. Using the records that are whole.\n", session->data->file.path,
			   cause);
		return false;
	}
	bitmap_zero(header->adds_features, HEADER_FEAT_BITS);
	disown_tracepoints(session->evlist);

	pr_warning("%s: %s. Using its first %llu bytes of records; build IDs, event names and tracepoint formats are lost.\n",
		   session->data->file.path, cause, (unsigned long long)header->data_size);
	return true;
}

void perf_session__salvage_dir(struct perf_session *session)
{
	const struct perf_header *header = &session->header;
	struct perf_data *data = session->data;

	for (int i = 0; header->feat_offset < header->data_offset && i < data->dir.nr; i++) {
		struct perf_data_file *file = &data->dir.files[i];

		file->size = clock_walk(file->fd, 0, file->size, header->needs_swap, NULL, NULL);
	}
}
