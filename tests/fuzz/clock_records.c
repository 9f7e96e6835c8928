// SPDX-License-Identifier: GPL-2.0
/* Fuzz the reader of clock records, and then all that uses what it read. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <clocks/format.h>
#include <clocks/summary.h>
#include <clocks/text.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Give @body a true checksum, or the fuzzer would never get past that. */
static void read_body(const u8 *data, size_t size, struct clock_model *model,
		      struct clock_meta *meta)
{
	u8 *body = malloc(size + 4);
	u32 crc = crc32(0, data, size);

	memcpy(body, &crc, sizeof(crc));
	memcpy(body + 4, data, size);
	clock_format__read(body, size + 4, model, meta);
	free(body);
}

static void ask_around(struct clock_model *model, const struct clock_meta *meta,
		       const struct clock_track *track, enum clock_axis axis)
{
	const struct clock_knot *knots = clock_track__knots(track);
	enum clk from = clock_track__clock(track, axis);

	for (size_t i = 0; i < clock_track__nr(track) && i < 6; i++) {
		s64 at = knots[i].at[axis];
		struct clock_time time = { at / 2 + knots[i / 2].at[axis] / 2, i };
		struct clock_answer answer;
		char text[CLOCK_TEXT_MAX];

		for_each_clk(to, clock_model__reach(model, from)) {
			clock_model__convert(model, from, to, -1, time, &answer);
			for (int j = 0; j < answer.nr; j++)
				clock_text__time(text, to, answer.time[j]);
		}
		clock_text__iso(text, &meta->zone, at);
		clock_meta__utc_bound(meta, at);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct clock_model *model = clock_model__new();
	struct clock_meta meta = { };
	struct clock_summary summary;
	struct clock_break *breaks;

	/* Each body has its length in the byte before it. */
	while (size > 1 && data[0] < size) {
		read_body(data + 1, data[0], model, &meta);
		size -= data[0] + 1;
		data += data[0] + 1;
	}

	clock_model__for_each_track(model, track) {
		ask_around(model, &meta, track, AXIS_X);
		ask_around(model, &meta, track, AXIS_Y);
		clock_summary__of(model, clock_track__clock(track, AXIS_Y), &summary);
	}
	clock_summary__breaks(model, &breaks);

	free(breaks);
	clock_model__delete(model);
	clock_meta__exit(&meta);
	return 0;
}
