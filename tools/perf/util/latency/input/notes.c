// SPDX-License-Identifier: GPL-2.0
#include <clocks/array.h>
#include <clocks/format.h>

#include "util/clocks/walk.h"
#include "util/event.h"
#include "util/latency/input/log/log.h"
#include "util/latency/model/ids.h"
#include "util/latency/model/thread.h"
#include "notes.h"

struct note_place {
	s64 offset;
	const struct noted_write *write;
};

struct log_notes {
	/* By hash, then in the order of their files. The first with a hash counts for all. */
	struct noted_write *writes;
	size_t nr;
	/* Those whose offsets are certain, by offset. An empty one follows. */
	struct note_place *places;
	size_t nr_places;
	u64 nr_lost;
	/* By tid, while reading: the index of its last write. */
	struct hashmap latest;
	/* The numbers of the files that had other text at some offset than the log has. */
	struct hashmap other_files;
	bool is_out_of_memory;
};

struct cursor {
	const u8 *at, *end;
	bool is_damaged;
};

static u8 get_byte(struct cursor *cursor)
{
	cursor->is_damaged |= cursor->at == cursor->end;
	return cursor->is_damaged ? 0 : *cursor->at++;
}

static u64 get(struct cursor *cursor)
{
	u64 value = 0, byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = get_byte(cursor);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* A difference, which wraps around instead of overflowing. */
static u64 get_signed(struct cursor *cursor)
{
	u64 value = get(cursor);

	return value >> 1 ^ -(value & 1);
}

/* Turn @note into the next one. */
static bool get_note(struct cursor *cursor, struct log_note *note)
{
	u8 flags = get_byte(cursor);

	note->nr_lines = flags >> LOG_NOTE_LINES_SHIFT;
	note->tick += get_signed(cursor);
	note->nr_ticks = get(cursor);
	note->tid += get_signed(cursor);
	if (flags & LOG_NOTE_NEW_PLACE)
		note->file = get(cursor);
	note->offset += flags & LOG_NOTE_NEW_PLACE ? get_signed(cursor) : note->size;
	if (flags & LOG_NOTE_NEW_TEXT) {
		note->size = get(cursor);
		note->hash = 0;
		for (int i = 0; i < LOG_NOTE_HASH_SIZE; i++)
			note->hash |= (s64)get_byte(cursor) << 8 * i;
	}
	return !cursor->is_damaged && (u64)note->tick < CLOCK_TIME_MAX / LOG_NOTE_TICK_NS;
}

static bool add_write(struct log_notes *notes, const struct log_note *note)
{
	struct noted_write *write = array__push(notes->writes, notes->nr);
	long before;

	if (!write)
		return false;

	write->note = *note;
	if (hashmap__find(&notes->latest, note->tid, &before))
		write->previous_tick = notes->writes[before].note.tick +
				       notes->writes[before].note.nr_ticks + 1;
	return !hashmap__set(&notes->latest, note->tid, notes->nr - 1, NULL, NULL);
}

static bool is_notes(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_EVENT_UPDATE &&
	       event->header.size >= CLOCK_RECORD_BODY + sizeof(struct log_notes_head) &&
	       event->event_update.type == PERF_EVENT_UPDATE__LOG_NOTES;
}

static void read_record(void *context, const union perf_event *event)
{
	const u8 *record = (const u8 *)event;
	struct log_notes *notes = context;
	struct log_note note = { };
	struct log_notes_head head;
	struct cursor cursor;
	u32 nr;

	if (!is_notes(event))
		return;

	memcpy(&head, record + CLOCK_RECORD_BODY, sizeof(head));
	cursor = (struct cursor) {
		.at = record + CLOCK_RECORD_BODY + sizeof(head), .end = record + event->header.size,
	};
	for (nr = le32toh(head.nr_notes); nr && get_note(&cursor, &note); nr--)
		notes->is_out_of_memory |= !add_write(notes, &note);
	notes->nr_lost += (u64)le32toh(head.nr_lost) + nr;
}

static void look_for_notes(void *context, const union perf_event *event)
{
	*(bool *)context |= is_notes(event);
}

bool log_notes__exist(struct perf_session *session)
{
	bool exist = false;

	clock_walk__session(session, look_for_notes, &exist);
	return exist;
}

static int by_hash_and_place(const void *left, const void *right)
{
	const struct log_note *a = left, *b = right;

	return earliest_first(&a->hash, &b->hash) ?: (a->file > b->file) - (a->file < b->file) ?:
	       earliest_first(&a->offset, &b->offset) ?: earliest_first(&a->tick, &b->tick);
}

static int by_file_and_end(const void *left, const void *right)
{
	const struct note_place *a = left, *b = right;
	const struct log_note *one = &a->write->note, *other = &b->write->note;

	return (one->file > other->file) - (one->file < other->file) ?: earliest_first(a, b);
}

/* If two threads race, the recorder can give one write the end of the other. Neither is placed. */
static void place_writes(struct log_notes *notes)
{
	struct note_place *places = notes->places;
	bool ends_as_last = false;

	for (size_t i = 0; i < notes->nr; i++) {
		const struct noted_write *write = &notes->writes[i];

		places[i].offset = (u64)write->note.offset + write->note.size;
		places[i].write = write;
	}
	qsort(places, notes->nr, sizeof(*places), by_file_and_end);

	for (size_t i = 0; i < notes->nr; i++) {
		struct note_place place = { places[i].write->note.offset, places[i].write };
		bool ends_as_next = i + 1 < notes->nr &&
				    !by_file_and_end(&places[i], &places[i + 1]);

		if (!ends_as_last && !ends_as_next)
			places[notes->nr_places++] = place;
		ends_as_last = ends_as_next;
	}
	places[notes->nr_places].write = NULL;
	qsort(places, notes->nr_places, sizeof(*places), earliest_first);
}

struct log_notes *log_notes__read(struct perf_session *session)
{
	struct log_notes *notes = calloc(1, sizeof(*notes));

	if (!notes)
		return NULL;

	id_map__init(&notes->latest);
	id_map__init(&notes->other_files);
	clock_walk__session(session, read_record, notes);
	hashmap__clear(&notes->latest);
	notes->places = calloc(notes->nr + 1, sizeof(*notes->places));
	if (!notes->places || notes->is_out_of_memory) {
		log_notes__delete(notes);
		return NULL;
	}

	if (notes->nr)
		qsort(notes->writes, notes->nr, sizeof(*notes->writes), by_hash_and_place);
	place_writes(notes);
	return notes;
}

void log_notes__delete(struct log_notes *notes)
{
	if (!notes)
		return;

	hashmap__clear(&notes->other_files);
	free(notes->writes);
	free(notes->places);
	free(notes);
}

u64 log_notes__nr_lost(const struct log_notes *notes)
{
	return notes->nr_lost;
}

/* Returns how many writes have @hash. */
static size_t find_text(const struct log_notes *notes, s64 hash, struct noted_write **first)
{
	size_t before = count_before(notes->writes, notes->nr, sizeof(*notes->writes), hash);

	*first = notes->writes + before;
	return count_before(*first, notes->nr - before, sizeof(*notes->writes), hash + 1);
}

static const struct note_place *first_place(const struct log_notes *notes, s64 offset)
{
	return notes->places +
	       count_before(notes->places, notes->nr_places, sizeof(*notes->places), offset);
}

size_t log_notes__meet(struct log_notes *notes, const struct log_entry *entry,
		       const struct noted_write **writes)
{
	const struct note_place *place = first_place(notes, entry->offset);
	s64 hash = log_note__hash(entry->text, entry->text_len);
	struct noted_write *first;
	size_t nr = find_text(notes, hash, &first);

	for (; place->write && place->offset == entry->offset; place++) {
		if (place->write->note.hash != hash &&
		    hashmap__set(&notes->other_files, place->write->note.file, 0L, NULL, NULL))
			notes->is_out_of_memory = true;
	}
	*writes = first;
	return nr && !first->nr_met++ ? nr : 0;
}

const struct noted_write *log_notes__take(struct log_notes *notes, const struct log_entry *entry)
{
	s64 hash = log_note__hash(entry->text, entry->text_len);
	const struct noted_write *found = NULL;
	const struct note_place *place;
	struct noted_write *first;
	size_t nr = find_text(notes, hash, &first);

	/* The log may have grown since the first pass. */
	if (!nr || first->nr_taken++ >= first->nr_met)
		return NULL;
	if (first->nr_met == nr)
		return first + first->nr_taken - 1;

	place = first_place(notes, entry->offset);
	for (; place->write && place->offset == entry->offset; place++) {
		if (place->write->note.hash != hash ||
		    hashmap__find(&notes->other_files, place->write->note.file, NULL))
			continue;
		if (found)
			return NULL;
		found = place->write;
	}
	return notes->is_out_of_memory ? NULL : found;
}
