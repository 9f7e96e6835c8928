// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/perf_event.h>
#include <clocks/format.h>

#include "marker-block.h"

/* PERF_RECORD_EVENT_UPDATE, without all that <perf/event.h> brings. */
#define RECORD_TYPE	78
#define FLAG_DAMAGED	1

struct marker_record {
	struct perf_event_header header;
	u64 type;
	u64 event_id;
	/* From here on all is little-endian, since an older perf would not swap it. */
	u16 version;
	u8 clk, flags;
	u32 size;
	u32 pid, tid, cpu, reserved;
	u64 pid_namespace;
	u64 writer, first, next;
	u64 nr_dropped;
};

void marker_packer__start(struct marker_packer *packer)
{
	memset(packer, 0, offsetof(struct marker_packer, record));
	packer->at = packer->record + sizeof(struct marker_record);
}

static u8 *put_number(u8 *at, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	return at;
}

static struct packed_name *slot_of(struct marker_packer *packer, const u8 *name, size_t len)
{
	u32 key = len ? len << 24 | name[0] << 16 | name[len / 2] << 8 | name[len - 1] : 0;

	return &packer->names[hash_32(key, ilog2(ARRAY_SIZE(packer->names)))];
}

/* A call of memcmp() would take a third of the time. */
static bool is_same(const void *a, const void *b, size_t len)
{
	if (len < 4 || len > 16)
		return !memcmp(a, b, len);
	if (len <= 8)
		return !memcmp(a, b, 4) && !memcmp(a + len - 4, b + len - 4, 4);
	return !memcmp(a, b, 8) && !memcmp(a + len - 8, b + len - 8, 8);
}

bool marker_packer__add(struct marker_packer *packer, u64 stamp, unsigned int kind,
			const char *name, size_t len)
{
	struct packed_name *slot = slot_of(packer, (const u8 *)name, len);
	bool is_new = !slot->offset || slot->len != len ||
		      !is_same(packer->record + slot->offset, name, len);
	u8 *at;

	if (!marker_kind__is_valid(kind) || (is_new && memchr(name, '\0', len)))
		return false;

	if (is_new)
		slot->index = packer->nr_names++;
	at = put_number(packer->at, stamp - packer->stamp);
	at = put_number(at, slot->index << MARKER_KIND_BITS | kind);
	if (is_new) {
		slot->offset = at - packer->record;
		slot->len = len;
		memcpy(at, name, len);
		at += len;
		*at++ = '\0';
	}
	packer->at = at;
	packer->stamp = stamp;
	return true;
}

size_t marker_packer__finish(struct marker_packer *packer, const struct marker_block *block,
			     u64 event_id)
{
	size_t used = packer->at - packer->record, size = round_up(used, sizeof(u64));
	struct marker_record record = {
		.header		= { .type = RECORD_TYPE, .size = size },
		.type		= PERF_EVENT_UPDATE__MARKERS,
		.event_id	= event_id,
		.version	= htole16(MARKER_FORMAT_VERSION),
		.clk		= block->clk,
		.flags		= block->is_damaged ? FLAG_DAMAGED : 0,
		.size		= htole32(used - sizeof(record)),
		.pid		= htole32(block->pid),
		.tid		= htole32(block->tid),
		.cpu		= htole32(block->cpu),
		.pid_namespace	= htole64(block->pid_namespace),
		.writer		= htole64(block->writer),
		.first		= htole64(block->first),
		.next		= htole64(block->next),
		.nr_dropped	= htole64(block->nr_dropped),
	};

	memcpy(packer->record, &record, sizeof(record));
	memset(packer->at, 0, size - used);
	return size;
}

int marker_block__read(struct marker_block *block, const void *record, size_t size,
		       const u8 **entries)
{
	struct marker_record head = { };

	memcpy(&head, record, min(size, sizeof(head)));
	if (le16toh(head.version) > MARKER_FORMAT_VERSION)
		return -ENOTSUP;
	if (!head.version || size < sizeof(head) || le32toh(head.size) > size - sizeof(head) ||
	    head.clk >= CLK_NR_SYSTEM)
		return -EINVAL;

	*block = (struct marker_block) {
		.writer		= le64toh(head.writer),
		.first		= le64toh(head.first),
		.next		= le64toh(head.next),
		.pid_namespace	= le64toh(head.pid_namespace),
		.nr_dropped	= le64toh(head.nr_dropped),
		.pid		= le32toh(head.pid),
		.tid		= le32toh(head.tid),
		.cpu		= le32toh(head.cpu),
		.clk		= head.clk,
		.is_damaged	= head.flags & FLAG_DAMAGED,
		.size		= le32toh(head.size),
	};
	*entries = record + sizeof(head);
	return 0;
}

static bool get_number(struct marker_unpacker *unpacker, u64 *number)
{
	*number = 0;
	for (int shift = 0; shift < 64 && unpacker->at < unpacker->end; shift += 7) {
		*number |= (u64)(*unpacker->at & 0x7f) << shift;
		if (*unpacker->at++ < 0x80)
			return true;
	}
	return false;
}

int marker_unpacker__next(struct marker_unpacker *unpacker, struct marker *marker)
{
	u64 step, what;

	if (unpacker->at == unpacker->end)
		return 0;
	if (!get_number(unpacker, &step) || !get_number(unpacker, &what) ||
	    !(what & MARKER_KIND_MASK) || what >> MARKER_KIND_BITS > unpacker->nr_names ||
	    what >> MARKER_KIND_BITS >= MARKER_BLOCK_NAMES)
		return -EINVAL;

	unpacker->stamp += step;
	*marker = (struct marker) {
		.stamp	= unpacker->stamp,
		.kind	= what & (MARKER_KIND_MASK | PERF_MARKER_GLOBAL),
		.index	= what >> MARKER_KIND_BITS,
	};
	if (marker->index < unpacker->nr_names)
		return 1;

	marker->name = (const char *)unpacker->at;
	marker->len = strnlen(marker->name, unpacker->end - unpacker->at);
	if (unpacker->at + marker->len == unpacker->end || marker->len > UINT8_MAX)
		return -EINVAL;
	unpacker->at += marker->len + 1;
	unpacker->nr_names++;
	return 1;
}
