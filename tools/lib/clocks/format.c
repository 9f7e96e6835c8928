// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <clocks/format.h>
#include <internal/model.h>

/* PERF_RECORD_EVENT_UPDATE, without all that <perf/event.h> brings. */
#define RECORD_TYPE	78
#define MAX_KNOTS	256
#define MAX_CPU		65535

/* The knots of auxiliary clocks are a kind of their own, for readers that lack their names. */
enum { KIND_TEXT = 1, KIND_KNOTS = 2, KIND_AUX_KNOTS = 3 };

/* From here on all is little-endian, since an older perf would not swap it. */
struct body_head {
	/* CRC-32 of the rest of the record. */
	u32 checksum;
	u16 version;
	u16 kind;
};

struct knots_head {
	u8 x, y;
	u16 reserved;
	u32 cpu;
	/* The number of the first knot. It replaces any from there on. */
	u64 number;
};

struct file_knot {
	u64 x, y;
	u32 error_ns, slack_ns, wander_ppb;
	u8 link, causes;
	u16 reserved;
};

struct clock_record {
	struct perf_event_header header;
	u64 type;
	u64 id;
	struct body_head head;
	union {
		char text[sizeof(struct knots_head) + MAX_KNOTS * sizeof(struct file_knot)];
		struct {
			struct knots_head knots_head;
			struct file_knot knots[MAX_KNOTS];
		};
	};
};

/* The checksum of a body of @size bytes covers all that follows it. */
static u32 checksum(const void *body, size_t size)
{
	return crc32(0, body + sizeof(u32), size - sizeof(u32));
}

static int write_record(const struct clock_writer *writer, struct clock_record *record, u16 kind,
			size_t data_size)
{
	size_t padded = round_up(data_size, sizeof(u64));
	size_t size = offsetof(struct clock_record, text) + padded;

	memset(record->text + data_size, 0, padded - data_size);
	record->header = (struct perf_event_header) { .type = RECORD_TYPE, .size = size };
	record->type = PERF_EVENT_UPDATE__CLOCKS;
	record->id = writer->event_id;
	record->head.version = htole16(CLOCK_FORMAT_VERSION);
	record->head.kind = htole16(kind);
	record->head.checksum = htole32(checksum((void *)record + CLOCK_RECORD_BODY,
						 size - CLOCK_RECORD_BODY));

	return writer->write(writer->context, record, size);
}

int clock_format__write_text(const struct clock_writer *writer, const char *text, size_t size)
{
	struct clock_record record;
	int err = 0;

	while (size && !err) {
		size_t len = min(size, sizeof(record.text));

		while (len > 1 && text[len - 1] != '\n')
			len--;
		memcpy(record.text, text, len);
		err = write_record(writer, &record, KIND_TEXT, len);
		text += len;
		size -= len;
	}
	return err;
}

static int write_track(const struct clock_writer *writer, struct clock_track *track)
{
	u16 kind = CLK_BIT(track->clock[AXIS_Y]) & CLK_AUX_MASK ? KIND_AUX_KNOTS : KIND_KNOTS;
	struct clock_record record;
	int err = 0;

	while (track->nr_written < track->nr && !err) {
		size_t nr;

		/* Repeat one knot, so that a reader can tell if a record was lost. */
		track->nr_written -= !!track->nr_written;
		nr = min(track->nr - track->nr_written, (size_t)MAX_KNOTS);

		record.knots_head = (struct knots_head) {
			.x	= track->clock[AXIS_X],
			.y	= track->clock[AXIS_Y],
			.cpu	= htole32(track->cpu),
			.number	= htole64(track->first_number + track->nr_written),
		};
		for (size_t i = 0; i < nr; i++) {
			const struct clock_knot *knot = &track->knots[track->nr_written++];

			record.knots[i] = (struct file_knot) {
				.x		= htole64(knot->at[AXIS_X]),
				.y		= htole64(knot->at[AXIS_Y]),
				.error_ns	= htole32(knot->error_ns),
				.slack_ns	= htole32(knot->slack_ns),
				.wander_ppb	= htole32(knot->wander_ppb),
				.link		= knot->link,
				.causes		= knot->causes,
			};
		}

		err = write_record(writer, &record, kind,
				   sizeof(record.knots_head) + nr * sizeof(record.knots[0]));
	}
	return err;
}

int clock_format__write_model(const struct clock_writer *writer, struct clock_model *model)
{
	int err = 0;

	for_each_track(model, track)
		err = err ?: write_track(writer, track);
	return err;
}

void clock_format__start_file(struct clock_model *model, bool keep_all)
{
	for_each_track(model, track) {
		size_t nr_old = keep_all ? 0 : track->nr_forgettable, nr = track->nr - nr_old;

		if (nr_old) {
			memmove(track->knots, track->knots + nr_old, nr * sizeof(*track->knots));
			clock_track__changed(track, 0);
		}
		track->nr = nr;
		track->first_number += nr_old;
		track->nr_written = 0;
		track->nr_forgettable = nr > 2 ? nr - 2 : 0;
	}
}

/*
 * Drop the knots from @number on, which a record is about to replace. Returns
 * false if the record's first span may start from a knot that was lost. A reader
 * keeps in nr_written the number of knots up to the last such loss.
 */
static bool seek_knot(struct clock_track *track, u64 number)
{
	u64 index = number - track->first_number;
	bool follows = index >= track->nr_written;

	/* Records overlap, so one that starts beyond the end follows a lost one. */
	if (index >= track->nr)
		return false;

	clock_track__truncate(track, index);
	return follows;
}

static int read_knots(const void *data, size_t size, struct clock_model *model)
{
	struct clock_track *track;
	struct knots_head head;
	bool follows;
	s32 cpu;

	if (size <= sizeof(head) || (size - sizeof(head)) % sizeof(struct file_knot))
		return -EINVAL;

	memcpy(&head, data, sizeof(head));
	cpu = le32toh(head.cpu);
	if (head.x >= CLK_NR || head.y >= CLK_NR || head.x == head.y || cpu < -1 || cpu > MAX_CPU)
		return -EINVAL;

	track = clock_model__track(model, head.x, head.y, cpu);
	if (!track)
		return -ENOMEM;

	follows = seek_knot(track, le64toh(head.number));
	track->first_number = le64toh(head.number) - track->nr;

	for (size_t at = sizeof(head); at < size; at += sizeof(struct file_knot)) {
		struct clock_knot knot;
		struct file_knot in;
		int err;

		memcpy(&in, data + at, sizeof(in));
		knot = (struct clock_knot) {
			.at		= { le64toh(in.x), le64toh(in.y) },
			.error_ns	= le32toh(in.error_ns),
			.slack_ns	= le32toh(in.slack_ns),
			.wander_ppb	= le32toh(in.wander_ppb),
			.link		= follows ? in.link : LINK_GAP,
			.causes		= follows ? in.causes : 0,
		};
		err = clock_track__append(track, &knot);
		if (err)
			return err;

		if (!follows)
			track->nr_written = track->nr;
		follows = true;
	}
	return 0;
}

enum clock_format_result clock_format__read(const void *body, size_t size,
					    struct clock_model *model, struct clock_meta *meta)
{
	struct body_head head;
	int err = 0;

	if (size < sizeof(head))
		return CLOCK_FORMAT_DAMAGED;

	memcpy(&head, body, sizeof(head));
	if (le32toh(head.checksum) != checksum(body, size))
		return CLOCK_FORMAT_DAMAGED;
	if (le16toh(head.version) != CLOCK_FORMAT_VERSION)
		return CLOCK_FORMAT_TOO_NEW;

	/* Skip other kinds: later versions may add some, but none that a reader needs. */
	if (le16toh(head.kind) == KIND_TEXT)
		err = clock_meta__parse(meta, body + sizeof(head), size - sizeof(head));
	else if (le16toh(head.kind) == KIND_KNOTS || le16toh(head.kind) == KIND_AUX_KNOTS)
		err = read_knots(body + sizeof(head), size - sizeof(head), model);

	if (err == -ENOMEM)
		return CLOCK_FORMAT_NO_MEMORY;
	return err ? CLOCK_FORMAT_DAMAGED : CLOCK_FORMAT_OK;
}
