// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>
#include <clocks/escape.h>
#include <clocks/text.h>

#include "../../debug.h"
#include "../../evlist.h"
#include "../../evsel.h"
#include "../../sample.h"
#include "../../session.h"
#include "../../tool.h"
#include "../recording.h"
#include "order.h"
#include "trace.h"

#define MAX_SHOWN	20

struct order_tally {
	unsigned long long nr_checked, nr_back, nr_unchecked;
};

struct clock_order {
	struct clock_lanes lanes;
	struct order_tally recorded, decoded;
	/* Parsing swaps parts of a sample in place, and the session has yet to parse it. */
	u64 copy[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
};

int clock_order__start(struct perf_session *session, struct perf_tool *tool)
{
	session->order = calloc(1, sizeof(*session->order));
	tool->sample = process_event_sample_stub;
	return session->order ? 0 : -ENOMEM;
}

static void show(const struct clock_order *order, struct evsel *evsel,
		 const struct perf_sample *sample, u64 last_time, u64 back_ns)
{
	char time[CLOCK_TEXT_MAX];

	if (order->recorded.nr_back + order->decoded.nr_back > MAX_SHOWN)
		return;

	if ((s32)sample->cpu >= 0)
		printf("CPU %d: ", sample->cpu);
	else
		printf("thread %d: ", sample->tid);
	*clock_text__seconds(time, last_time, 9) = '\0';
	escape__print_text(stdout, evsel__name(evsel), strlen(evsel__name(evsel)));
	printf(" goes back by %" PRIu64 " ns after %s\n", back_ns, time);
}

/* @held_ns: how far the sample would have gone back, had it not been held. */
static int check(struct clock_order *order, struct order_tally *tally, struct evsel *evsel,
		 const struct perf_sample *sample, struct clock_lane_key key, u64 held_ns)
{
	struct clock_lane *lane;

	if (clock_time__is_special(sample->time)) {
		tally->nr_unchecked++;
		return 0;
	}

	lane = clock_lanes__get(&order->lanes, key);
	if (!lane)
		return -ENOMEM;

	tally->nr_checked++;
	if (sample->time < lane->time || held_ns) {
		tally->nr_back++;
		show(order, evsel, sample, lane->time, held_ns ?: lane->time - sample->time);
	}
	lane->time = sample->time;
	return 0;
}

int clock_order__recorded(struct perf_session *session, const union perf_event *event)
{
	struct clock_order *order = session->order;
	union perf_event *copy = (union perf_event *)order->copy;
	struct perf_sample sample;
	struct evsel *evsel;
	u64 type;
	int err;

	if (event->header.type != PERF_RECORD_SAMPLE)
		return 0;

	memcpy(copy, event, event->header.size);
	evsel = evlist__event2evsel(session->evlist, copy);
	if (!evsel)
		return 0;

	type = evsel->core.attr.sample_type;
	err = evsel__parse_sample(evsel, copy, &sample);
	if (!err) {
		/* An ID belongs to one ring buffer. Without it, a ring may be a thread's. */
		bool has_id = type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER);
		s32 tid = has_id ? -1 : (s32)sample.tid;
		struct clock_lane_key key = { sample.id, sample.cpu, tid };

		if (evsel->core.attr.write_backward || (!has_id && !(type & PERF_SAMPLE_CPU)))
			order->recorded.nr_unchecked++;
		else
			err = check(order, &order->recorded, evsel, &sample, key, 0);
	}
	perf_sample__exit(&sample);
	return err;
}

int clock_order__decoded(struct perf_session *session, const struct perf_sample *sample)
{
	struct clock_lane_key key = clock_lane_key__decoded(sample->cpu, sample->tid);
	struct evsel *evsel = evlist__id2evsel(session->evlist, sample->id);
	u64 held_ns = session->trace ? session->trace->behind_ns : 0;

	if (!evsel)
		return 0;

	/* PEBS records inside a trace have times of their own. */
	if (evsel->core.attr.aux_output) {
		key.id = sample->id;
		held_ns = 0;
	}
	return check(session->order, &session->order->decoded, evsel, sample, key, held_ns);
}

static void print_tally(const char *kind, const struct order_tally *tally)
{
	printf("%s samples: %llu checked, %llu go back, %llu cannot be checked\n", kind,
	       tally->nr_checked, tally->nr_back, tally->nr_unchecked);
}

static int judge(const struct clock_order *order)
{
	print_tally("decoded", &order->decoded);
	print_tally("recorded", &order->recorded);
	fflush(stdout);

	if (!order->decoded.nr_checked && !order->recorded.nr_checked) {
		pr_err("Nothing was checked. That takes samples with a time, and with a CPU or an ID: record with -T --sample-cpu.\n");
		return 1;
	}
	return order->decoded.nr_back || order->recorded.nr_back;
}

int clock_order__finish(struct perf_session *session, int err)
{
	if (!session->order)
		return err;

	err = err ?: judge(session->order);
	clock_lanes__exit(&session->order->lanes);
	zfree(&session->order);
	return err;
}
