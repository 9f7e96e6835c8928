// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "marker-writer.h"
#include "spool.h"

#define NAME_HASH_BITS	6

struct marker_writer {
	struct spool *spool;
	u64 nr_markers, nr_dropped, nr_dropped_stored;
	unsigned int flags, flags_stored;

	/* The block that is being made, the end of its entries and its last stamp. */
	struct marker_block *block;
	u8 *at;
	u64 stamp;
	/* A cache of its names. A name that has fallen out of the cache is stored again. */
	struct known_name {
		const u8 *text;
		u16 len, index;
	} names[1 << NAME_HASH_BITS];
	unsigned int nr_names;
};

struct marker_writer *marker_writer__new(struct spool *spool)
{
	struct marker_writer *writer = calloc(1, sizeof(*writer));

	if (writer)
		writer->spool = spool;
	return writer;
}

bool marker_writer__start(struct marker_writer *writer)
{
	writer->block = spool__start(writer->spool);
	if (!writer->block)
		return false;

	writer->at = writer->block->entries;
	writer->stamp = 0;
	writer->nr_names = 0;
	memset(writer->names, 0, sizeof(writer->names));
	return true;
}

static u8 *put_number(u8 *at, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	return at;
}

static u32 hash_name(const u8 *name, size_t len)
{
	return len ? hash_32(len << 24 | name[0] << 16 | name[len / 2] << 8 | name[len - 1],
			     NAME_HASH_BITS) : 0;
}

/* Most names are short. For those, a call of memcmp() would be a third of all the work. */
static bool is_same(const void *a, const void *b, size_t len)
{
	if (len < 4 || len > 16)
		return !memcmp(a, b, len);
	if (len <= 8)
		return !memcmp(a, b, 4) && !memcmp(a + len - 4, b + len - 4, 4);
	return !memcmp(a, b, 8) && !memcmp(a + len - 8, b + len - 8, 8);
}

bool marker_writer__add(struct marker_writer *writer, u64 stamp, unsigned int kind,
			const char *name, size_t len)
{
	struct known_name *known = &writer->names[hash_name((const u8 *)name, len)];
	bool is_new = !known->text || known->len != len || !is_same(known->text, name, len);
	u8 *at;

	if (!marker_kind__is_valid(kind) || (is_new && memchr(name, '\0', len)))
		return false;

	if (is_new)
		known->index = writer->nr_names++;
	at = put_number(writer->at, stamp - writer->stamp);
	at = put_number(at, known->index << MARKER_KIND_BITS | kind);
	if (is_new) {
		known->text = memcpy(at, name, len);
		known->len = len;
		at += len;
		*at++ = '\0';
	}
	writer->at = at;
	writer->stamp = stamp;
	writer->nr_markers++;
	return true;
}

void marker_writer__finish(struct marker_writer *writer, const struct marker_block *block)
{
	*writer->block = *block;
	writer->block->version = MARKER_FORMAT_VERSION;
	writer->block->size = writer->at - writer->block->entries;
	marker_block__swap(writer->block);
	spool__finish(writer->spool, PERF_EVENT_UPDATE__MARKERS, writer->at - (u8 *)writer->block);
}

u64 marker_writer__count(const struct marker_writer *writer)
{
	return writer->nr_markers;
}

void marker_writer__add_losses(struct marker_writer *writer, u64 nr_dropped, unsigned int flags)
{
	writer->nr_dropped += nr_dropped;
	writer->flags |= flags;
}

void marker_writer__store_losses(struct marker_writer *writer)
{
	struct marker_block losses = {
		.flags		= writer->flags & ~writer->flags_stored,
		.cpu		= -1,
		.nr_dropped	= writer->nr_dropped - writer->nr_dropped_stored,
	};

	if ((losses.flags || losses.nr_dropped) && marker_writer__start(writer)) {
		marker_writer__finish(writer, &losses);
		writer->flags_stored = writer->flags;
		writer->nr_dropped_stored = writer->nr_dropped;
	}
}

void marker_writer__end_file(struct marker_writer *writer)
{
	if (!quiet && (writer->nr_markers || writer->nr_dropped || writer->flags))
		fprintf(stderr, "[ perf record: %" PRIu64 " marker%s, %" PRIu64 " dropped%s%s ]\n",
			writer->nr_markers, writer->nr_markers == 1 ? "" : "s", writer->nr_dropped,
			writer->flags & MARKER_FLAG_DAMAGED ? "; the program overwrote others" : "",
			writer->flags & MARKER_FLAG_MISSED ?
			"; others may be missing, as a program started without reaching perf" : "");
	*writer = (struct marker_writer) { .spool = writer->spool };
}
