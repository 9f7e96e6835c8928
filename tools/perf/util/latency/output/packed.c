// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "packed.h"

#define MAX_NUMBER_SIZE	10
/* The default level takes twice as long, and saves a twentieth. */
#define LEVEL		4

static bool make_room(struct packed *packed, size_t size)
{
	size_t room = 2 * (packed->size + size);
	u8 *bytes;

	if (packed->size + size <= packed->room)
		return true;

	bytes = realloc(packed->bytes, room);
	packed->has_failed |= !bytes;
	if (bytes) {
		packed->bytes = bytes;
		packed->room = room;
	}
	return bytes;
}

void packed__numbers(struct packed *packed, const s64 *numbers, size_t nr)
{
	for (size_t i = 0; i < nr && make_room(packed, MAX_NUMBER_SIZE); i++) {
		u64 bits = (u64)numbers[i] << 1 ^ (u64)(numbers[i] >> 63);

		for (; bits > 0x7f; bits >>= 7)
			packed->bytes[packed->size++] = bits | 0x80;
		packed->bytes[packed->size++] = bits;
	}
}

void packed__text(struct packed *packed, const char *text, size_t len)
{
	packed__add(packed, len);
	if (len && make_room(packed, len)) {
		memcpy(packed->bytes + packed->size, text, len);
		packed->size += len;
	}
}

/* Two zeroes follow the @size bytes. */
static void print_base64(FILE *out, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		u32 bits = bytes[at] << 16 | bytes[at + 1] << 8 | bytes[at + 2];

		for (size_t i = 0; i < 4; i++, bits <<= 6)
			putc_unlocked(at + i <= size ? digits[bits >> 18 & 63] : '=', out);
	}
}

int packed__print(struct packed *packed, FILE *out)
{
	uLongf size = compressBound(packed->size);
	u8 *small = packed->has_failed ? NULL : calloc(size + 2, 1);
	bool is_done = small && compress2(small, &size, packed->bytes, packed->size, LEVEL) == Z_OK;

	if (is_done) {
		fputc('"', out);
		print_base64(out, small, size);
		fputc('"', out);
	}
	free(small);
	free(packed->bytes);
	*packed = (struct packed) { };
	return is_done ? 0 : -ENOMEM;
}
