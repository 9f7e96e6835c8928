// SPDX-License-Identifier: GPL-2.0
/*
 * sync_day merged|steered|plain
 *
 * Hold a day of sync points at 10 ms, as a recorder and as a reader do, to
 * show the memory that takes. "steered" has a change of frequency each second,
 * as ntpd makes. "plain" keeps every point, for comparison.
 */
#include <stdlib.h>
#include <string.h>
#include <clocks/format.h>

#include "sim.h"

#define NR_POINTS	8640000

static struct clock_model *written, *loaded;
static struct clock_meta meta;

static int load(void *context, void *record, size_t size)
{
	return clock_format__read(record + CLOCK_RECORD_BODY, size - CLOCK_RECORD_BODY, loaded,
				  &meta) != CLOCK_FORMAT_OK;
}

static void add(struct clock_sync *sync, struct sim *sim, int reason, int causes)
{
	struct sync_point point = sim__read(sim, reason, causes);

	if (clock_sync__add(sync, &point))
		exit(1);
}

int main(int argc, char **argv)
{
	struct clock_sync *sync;
	s64 (*plain)[CLK_NR_SYSTEM] = calloc(NR_POINTS, sizeof(*plain));
	struct clock_writer writer = { .write = load };
	struct sim sim;

	written = clock_model__new();
	loaded = clock_model__new();
	sync = clock_sync__new(written, CLK_SYSTEM_MASK);
	if (argc != 2 || !plain || !loaded || !sync)
		return 2;

	sim__init(&sim, 1, 1000);
	for (int i = 0; i < NR_POINTS; i++) {
		sim__run(&sim, 10 * NSEC_PER_MSEC, true);
		if (!strcmp(argv[1], "plain")) {
			memcpy(plain[i], sim__read(&sim, 0, 0).value, sizeof(*plain));
			continue;
		}

		add(sync, &sim, PERF_CLOCKS_REASON_PERIODIC, 0);
		if (i % 100)
			continue;

		if (!strcmp(argv[1], "steered")) {
			add(sync, &sim, PERF_CLOCKS_REASON_BEFORE, PERF_CLOCKS_CAUSE_FREQUENCY);
			sim__break(&sim, PERF_CLOCKS_CAUSE_FREQUENCY, sim__random(&sim, 20));
			sim__run(&sim, 1000, true);
			add(sync, &sim, PERF_CLOCKS_REASON_AFTER, PERF_CLOCKS_CAUSE_FREQUENCY);
		}
		if (clock_format__write_model(&writer, written))
			return 1;
	}

	return plain[NR_POINTS - 1][0] < 0;
}
