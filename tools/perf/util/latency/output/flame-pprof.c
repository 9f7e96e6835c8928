// SPDX-License-Identifier: GPL-2.0
/*
 * A profile for pprof: its profile.proto, compressed with gzip. Ids run from 1 without a gap, as
 * Parca demands. The strings are valid UTF-8 and the names of labels fit Prometheus, as
 * Pyroscope demands.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <clocks/array.h>
#include <clocks/escape.h>
#include <linux/kernel.h>

#include "flame.h"
#include "text.h"

/* The numbers of the fields, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT,
};

enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { MAPPING_ID = 1, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME };
/* Both ValueType and Label are two strings. */
enum { PAIR_FIRST = 1, PAIR_SECOND };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

#define THE_MAPPING	1

struct pprof {
	u8 *bytes;
	size_t len;
	struct names *strings;
	/* By the address of a text. The example is its string. */
	struct tally texts;
	/* By string. A function and its location have their place here, plus 1, as their id. */
	struct tally functions;
	bool has_failed;
};

static void put_byte(struct pprof *pprof, u8 byte)
{
	if (array__push(pprof->bytes, pprof->len))
		pprof->bytes[pprof->len - 1] = byte;
	else
		pprof->has_failed = true;
}

static void put_varint(struct pprof *pprof, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		put_byte(pprof, value | 0x80);
	put_byte(pprof, value);
}

static void put_number(struct pprof *pprof, int field, u64 value)
{
	put_varint(pprof, field << 3 | WIRE_VARINT);
	put_varint(pprof, value);
}

/* Make what has been put since @start the content of @field, by putting a header before it. */
static void wrap(struct pprof *pprof, int field, size_t start)
{
	size_t end = pprof->len;
	u8 header[16];

	put_varint(pprof, field << 3 | WIRE_BYTES);
	put_varint(pprof, end - start);
	if (pprof->has_failed)
		return;
	memcpy(header, pprof->bytes + end, pprof->len - end);
	memmove(pprof->bytes + start + (pprof->len - end), pprof->bytes + start, end - start);
	memcpy(pprof->bytes + start, header, pprof->len - end);
}

/* After a failure, that is string 0. */
static const char *add_string(struct pprof *pprof, const char *text)
{
	char safe[FLAME_NAME_MAX];
	const char *string;

	escape__text(safe, sizeof(safe), *text ? text : "[no name]");
	string = names__add(pprof->strings, safe, strlen(safe));
	pprof->has_failed |= !string;
	return string ?: names__at(pprof->strings, 0);
}

/* The same, but quicker, for a @text that stays as it is. */
static const char *string_of(struct pprof *pprof, const char *text)
{
	struct share *share = tally__add(&pprof->texts, text, 0, NULL);

	if (share && share->count == 1)
		share->example = add_string(pprof, text);
	return share ? share->example : add_string(pprof, text);
}

/* It is left out if @second is NULL. */
static void put_pair(struct pprof *pprof, int field, const char *first, const char *second)
{
	size_t start = pprof->len;

	if (!second)
		return;
	put_number(pprof, PAIR_FIRST, name__number(string_of(pprof, first)));
	put_number(pprof, PAIR_SECOND, name__number(string_of(pprof, second)));
	wrap(pprof, field, start);
}

/* An ordinary row is negative and has the label pprof::base, as after pprof -diff_base. */
static void put_sample(struct pprof *pprof, const struct flame_key *key, u64 ns)
{
	size_t start = pprof->len;

	for (const struct flame_node *node = key->node; node; node = node->caller) {
		struct share *share = tally__add(&pprof->functions, string_of(pprof, node->name), 0,
						 NULL);

		pprof->has_failed |= !share;
		put_varint(pprof, share ? share - pprof->functions.shares + 1 : 0);
	}
	wrap(pprof, SAMPLE_LOCATION, start);
	put_number(pprof, SAMPLE_VALUE, key->is_ordinary ? -ns : ns);
	put_pair(pprof, SAMPLE_LABEL, "state", text__state(key->state));
	put_pair(pprof, SAMPLE_LABEL, "span_name", key->span_name);
	put_pair(pprof, SAMPLE_LABEL, "trace_id", key->trace);
	put_pair(pprof, SAMPLE_LABEL, "host", key->host);
	put_pair(pprof, SAMPLE_LABEL, "pprof::base", key->is_ordinary ? "true" : NULL);
	wrap(pprof, PROFILE_SAMPLE, start);
}

/* A function has no system name, or pprof would cut what looks like C++ out of its name. */
static void put_function(struct pprof *pprof, u64 id, const char *name)
{
	size_t start = pprof->len;

	put_number(pprof, LINE_FUNCTION, id);
	wrap(pprof, LOCATION_LINE, start);
	put_number(pprof, LOCATION_ID, id);
	put_number(pprof, LOCATION_MAPPING, THE_MAPPING);
	wrap(pprof, PROFILE_LOCATION, start);

	start = pprof->len;
	put_number(pprof, FUNCTION_ID, id);
	put_number(pprof, FUNCTION_NAME, name__number(name));
	wrap(pprof, PROFILE_FUNCTION, start);
}

static void put_comment(void *pprof, const char *sentence)
{
	put_number(pprof, PROFILE_COMMENT, name__number(add_string(pprof, sentence)));
}

/* The duration is time that passed, so a step of the wall clock does not change it. */
static void put_times(struct pprof *pprof, const struct selection *selection)
{
	const struct wall *wall = &selection->flame.model->wall;
	const struct wall_segment *segment = wall__segment(wall, selection->first);
	s64 realtime_ns = segment ? wall_segment__realtime_ns(segment, selection->first) : 0;

	if (realtime_ns > 0)
		put_number(pprof, PROFILE_TIME, realtime_ns);
	put_number(pprof, PROFILE_DURATION, selection->last - selection->first);
}

static void put_profile(struct pprof *pprof, const struct selection *selection)
{
	/* This keeps tools from looking for symbols. */
	put_number(pprof, MAPPING_ID, THE_MAPPING);
	put_number(pprof, MAPPING_HAS_FUNCTIONS, true);
	wrap(pprof, PROFILE_MAPPING, 0);

	put_pair(pprof, PROFILE_SAMPLE_TYPE, "wall", "nanoseconds");
	put_pair(pprof, PROFILE_PERIOD_TYPE, "wall", "nanoseconds");
	put_number(pprof, PROFILE_PERIOD, 1);
	put_times(pprof, selection);
	selection__describe(selection, put_comment, pprof);

	for_each_share(row, &selection->flame.rows) {
		if (row->ns)
			put_sample(pprof, row->key, row->ns);
	}
	for (size_t i = 0; i < pprof->functions.nr; i++)
		put_function(pprof, i + 1, pprof->functions.shares[i].key);
	for (size_t i = 0; i < names__nr(pprof->strings); i++) {
		size_t start = pprof->len;

		for (const char *p = names__at(pprof->strings, i); *p; p++)
			put_byte(pprof, *p);
		wrap(pprof, PROFILE_STRING, start);
	}
}

static int write_gzip(FILE *out, const void *bytes, size_t len)
{
	int fd = dup(fileno(out));
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "wb");
	int err = file && gzfwrite(bytes, 1, len, file) == len ? 0 : -(errno ?: EIO);

	if (file && gzclose(file) != Z_OK)
		err = err ?: -(errno ?: EIO);
	else if (!file && fd >= 0)
		close(fd);
	return err;
}

int selection__write_pprof(FILE *out, void *selection)
{
	struct pprof pprof = { .strings = names__new() };
	int err = -ENOMEM;

	if (pprof.strings && names__add(pprof.strings, "", 0)) {
		put_profile(&pprof, selection);
		err = pprof.has_failed ? -ENOMEM : write_gzip(out, pprof.bytes, pprof.len);
	}
	free(pprof.bytes);
	names__delete(pprof.strings);
	tally__exit(&pprof.texts);
	tally__exit(&pprof.functions);
	return err;
}
