// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <clocks/format.h>
#include <clocks/payload.h>

#include "../backport.h"
#include "../data.h"
#include "../debug.h"
#include "../evlist.h"
#include "../evsel.h"
#include "../sample.h"
#include "../session.h"
#include "../tool.h"
#include "attr.h"
#include "recording-private.h"
#include "walk.h"

#define CARRIED_CLOCKS	(CLK_SYSTEM_MASK | CLK_AUX_MASK)

struct perf_session *clock_session__open(struct perf_data *data, struct perf_tool *tool)
{
	struct perf_session *session;

	data->mode = PERF_DATA_MODE_READ;
	session = perf_session__new(data, tool);
	if (IS_ERR(session) || zstd_init(&session->zstd_data, 0) >= 0)
		return session;

	pr_err("%s: out of memory.\n", data->path);
	clock_session__close(session);
	return ERR_PTR(-ENOMEM);
}

void clock_session__close(struct perf_session *session)
{
	if (!session)
		return;

	zstd_fini(&session->zstd_data);
	perf_session__delete(session);
}

static const char *path_of(const struct clock_recording *recording)
{
	return recording->session->data->path ?: "perf.data";
}

static void read_record(void *context, const union perf_event *event)
{
	struct clock_recording *recording = context;
	size_t size = event->header.size;

	recording->is_prepared = false;
	if (event->header.type == PERF_RECORD_TIME_CONV)
		memcpy(&recording->time_conv, event, min(size, sizeof(recording->time_conv)));
	if (event->header.type != PERF_RECORD_EVENT_UPDATE || size < CLOCK_RECORD_BODY ||
	    event->event_update.type != PERF_EVENT_UPDATE__CLOCKS)
		return;

	switch (clock_format__read((const void *)event + CLOCK_RECORD_BODY,
				   size - CLOCK_RECORD_BODY, recording->model, &recording->meta)) {
	case CLOCK_FORMAT_OK:
		break;
	case CLOCK_FORMAT_TOO_NEW:
		if (!recording->warned_too_new)
			pr_warning("%s: its sync points are in a newer format. Update perf to use them.\n",
				   path_of(recording));
		recording->warned_too_new = true;
		break;
	case CLOCK_FORMAT_NO_MEMORY:
		pr_warning("%s: out of memory for sync points.\n", path_of(recording));
		break;
	case CLOCK_FORMAT_DAMAGED:
	default:
		if (!recording->facts.nr_damaged++)
			pr_warning("%s: a record of sync points is damaged. Times that depend on it are unknown.\n",
				   path_of(recording));
	}
}

struct clock_recording *perf_session__clocks(struct perf_session *session)
{
	struct clock_recording *recording = session->clocks;

	if (recording)
		return recording;

	recording = calloc(1, sizeof(*recording));
	if (!recording)
		return NULL;

	recording->model = clock_model__new();
	if (!recording->model) {
		free(recording);
		return NULL;
	}

	recording->carried = clock_model__new();
	recording->carried_sync = clock_sync__new(recording->carried, CARRIED_CLOCKS);
	if (!recording->carried_sync) {
		clock_recording__delete(recording);
		return NULL;
	}

	session->clocks = recording;
	recording->session = session;
	recording->facts.is_stream = perf_data__is_pipe(session->data);
	if (!recording->facts.is_stream)
		clock_walk__session(session, read_record, recording);
	return recording;
}

void clock_recording__delete(struct clock_recording *recording)
{
	if (!recording)
		return;

	clock_sync__delete(recording->carried_sync);
	clock_model__delete(recording->carried);
	clock_model__delete(recording->model);
	clock_meta__exit(&recording->meta);
	free(recording);
}

struct perf_session *clock_recording__session(struct clock_recording *recording)
{
	return recording->session;
}

const struct clock_meta *clock_recording__meta(struct clock_recording *recording)
{
	return &recording->meta;
}

const struct clock_recording_facts *clock_recording__facts(struct clock_recording *recording)
{
	return &recording->facts;
}

/* The mask of the clocks that any event has in its samples. */
static u64 carried_mask(const struct clock_recording *recording)
{
	struct evsel *evsel;
	u64 mask = 0;

	if (!recording->session->evlist)
		return 0;

	evlist__for_each_entry(recording->session->evlist, evsel) {
		if (evsel->core.attr.sample_type & PERF_SAMPLE_CLOCKS)
			mask |= evsel->core.attr.sample_clocks;
	}
	return mask & CARRIED_CLOCKS;
}

static void queue_carried(struct clock_recording *recording, const struct perf_sample *sample)
{
	struct sync_point point;

	if (!sample->clocks)
		return;

	clock_payload__to_point(sample->clocks, sample->cpu, &point);
	if (!point.mask)
		return;
	if (!(point.mask & CLK_BIT(CLK_PERF)) && !clock_time__is_special(sample->time) &&
	    clock_recording__time_clock(recording) == CLK_PERF) {
		point.mask |= CLK_BIT(CLK_PERF);
		point.value[CLK_PERF] = sample->time;
	}
	clock_sync__queue(recording->carried_sync, &point);
}

void perf_session__observe_clocks(struct perf_session *session, union perf_event *event)
{
	struct clock_recording *recording = perf_session__clocks(session);
	struct perf_sample sample;

	if (!recording)
		return;

	if (event->header.type == PERF_RECORD_FINISHED_ROUND) {
		clock_sync__flush(recording->carried_sync, NULL);
	} else if (event->header.type >= PERF_RECORD_USER_TYPE_START) {
		read_record(recording, event);
	} else if (event->header.type == PERF_RECORD_SAMPLE && carried_mask(recording) &&
		   /* Parsing swaps in place, and the session has yet to parse it. */
		   !session->header.needs_swap) {
		if (!evlist__parse_sample(session->evlist, event, &sample))
			queue_carried(recording, &sample);
		perf_sample__exit(&sample);
	}
}

/* read_samples() is running. */
static bool is_reading_samples;

struct sample_pass {
	struct perf_tool tool;
	/* Takes the clocks that the samples carry, unless NULL. */
	struct clock_recording *recording;
	u64 first_time;
};

static int sample_pass__take(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct sample_pass *pass = container_of(tool, struct sample_pass, tool);

	pass->first_time = pass->first_time ?: sample->time;
	if (!pass->recording)
		return 0;

	queue_carried(pass->recording, sample);
	return clock_sync__flush(pass->recording->carried_sync, NULL);
}

/*
 * Go over the samples in a session of our own, which deals with compression,
 * directories and order. Returns the time of the first, or 0.
 */
static u64 read_samples(struct clock_recording *recording, bool take_clocks)
{
	struct perf_data data = { .path = path_of(recording), .force = true };
	struct sample_pass pass = { .recording = take_clocks ? recording : NULL };
	bool dumping = dump_trace;
	struct perf_session *session;

	perf_tool__init(&pass.tool, /*ordered_events=*/true);
	perf_tool__set_sample(&pass.tool, sample_pass__take);
	pass.tool.no_warn = true;

	dump_trace = false;
	session = clock_session__open(&data, &pass.tool);
	if (!IS_ERR(session)) {
		is_reading_samples = true;
		perf_session__process_events(session);
		is_reading_samples = false;
		clock_session__close(session);
	}
	dump_trace = dumping;
	return pass.first_time;
}

struct clock_model *clock_recording__carried(struct clock_recording *recording)
{
	clock_sync__flush(recording->carried_sync, NULL);
	if (!recording->facts.is_stream && !recording->has_read_carried) {
		recording->has_read_carried = true;
		if (carried_mask(recording))
			read_samples(recording, true);
	}
	return recording->carried;
}

enum clk clock_recording__time_clock(struct clock_recording *recording)
{
	struct evlist *evlist = recording->session->evlist;
	s64 rewritten = recording->meta.rewritten;

	if (rewritten > 0 && rewritten <= CLK_NR)
		return rewritten - 1;
	if (!evlist || !evlist__nr_entries(evlist))
		return CLK_PERF;
	return clock_attr__time_clock(&evlist__first(evlist)->core.attr);
}

static void add_workload_clocks(struct clock_recording *recording)
{
	const struct clock_meta *meta = &recording->meta;
	struct clock_model *model = recording->model;

	if (!meta->workload_mono_ns && !meta->workload_boot_ns)
		return;

	clock_model__add_offset(model, CLK_MONO, CLK_NS_MONO, meta->workload_mono_ns);
	clock_model__add_offset(model, CLK_MONO_RAW, CLK_NS_MONO_RAW, meta->workload_mono_ns);
	clock_model__add_offset(model, CLK_BOOTTIME, CLK_NS_BOOTTIME, meta->workload_boot_ns);
}

static u64 known_mask(struct clock_recording *recording)
{
	enum clk clk = clock_recording__time_clock(recording);

	return carried_mask(recording) |
	       (clk == CLK_NONE ? 0 : clock_model__reach(recording->model, clk));
}

/* Work out what follows from the records that have arrived. */
static void prepare(struct clock_recording *recording)
{
	u64 wanted = recording->meta.wanted;

	recording->is_prepared = true;
	add_workload_clocks(recording);
	/* An auxiliary clock belongs to the recording even if it has been off all along. */
	for_each_clk(clk, wanted & CLK_AUX_MASK)
		clock_model__track(recording->model, CLK_MONO_RAW, clk, -1);
	/* The header says nothing that sync points do not say better. */
	if (!recording->meta.source[0] &&
	    (recording->has_header_tracks || !clock_model__next(recording->model, NULL))) {
		recording->has_header_tracks = true;
		clock_reference__from_header(recording);
	}

	/* The workload's view of a clock goes with that clock. */
	wanted |= (wanted & CLK_BIT(CLK_MONO) ? CLK_BIT(CLK_NS_MONO) : 0) |
		  (wanted & CLK_BIT(CLK_MONO_RAW) ? CLK_BIT(CLK_NS_MONO_RAW) : 0) |
		  (wanted & CLK_BIT(CLK_BOOTTIME) ? CLK_BIT(CLK_NS_BOOTTIME) : 0);
	if (!recording->meta.source[0] && !recording->facts.has_reference)
		wanted = carried_mask(recording);
	recording->shown = known_mask(recording) & (wanted ?: UINT64_MAX);
}

struct clock_model *clock_recording__model(struct clock_recording *recording)
{
	if (!recording->is_prepared)
		prepare(recording);
	return recording->model;
}

static struct clock_model *ask(struct clock_recording *recording)
{
	recording->facts.was_asked = true;
	return clock_recording__model(recording);
}

struct clock_model *clock_recording__best_model(struct clock_recording *recording)
{
	struct clock_model *model = clock_recording__model(recording);
	bool has_points = recording->meta.source[0];

	if (!has_points && clock_model__next(clock_recording__carried(recording), NULL))
		return recording->carried;
	return model;
}

unsigned int clock_recording__counter(struct clock_recording *recording)
{
	ask(recording);
	if (!recording->meta.counter)
		clock_recording__carried(recording);
	return recording->meta.counter ?: clock_sync__stats(recording->carried_sync).counter;
}

u64 clock_recording__known(struct clock_recording *recording)
{
	ask(recording);
	return known_mask(recording);
}

u64 clock_recording__shown(struct clock_recording *recording)
{
	ask(recording);
	return recording->shown;
}

u64 clock_recording__asked(struct clock_recording *recording, const struct perf_sample *sample)
{
	return recording && (sample->clocks || recording->meta.wanted) ?
	       clock_recording__shown(recording) : 0;
}

void clock_recording__calendar(struct clock_recording *recording, struct clock_calendar *calendar)
{
	struct clock_time first, last;
	struct evlist *evlist = recording->session->evlist;

	calendar->zone = clock_recording__zone(recording);
	if (!clock_model__extent(ask(recording), CLK_REALTIME, &calendar->first_ns,
				 &calendar->last_ns))
		clock_model__extent(clock_recording__carried(recording), CLK_REALTIME,
				    &calendar->first_ns, &calendar->last_ns);

	/* Without sync points, go by the samples. If the end is not known, allow a day. */
	if (evlist && !recording->meta.source[0] &&
	    clock_recording__time(recording, evlist__first_sample_time(evlist), -1, CLK_REALTIME,
				  &first) &&
	    clock_recording__time(recording, evlist__last_sample_time(evlist), -1, CLK_REALTIME,
				  &last)) {
		calendar->first_ns = min(calendar->first_ns, first.value);
		calendar->last_ns = max(calendar->last_ns, last.value);
	} else if (calendar->first_ns <= calendar->last_ns &&
		   (recording->facts.is_stream || recording->facts.has_reference) &&
		   !recording->meta.complete) {
		calendar->last_ns += 86399 * (s64)NSEC_PER_SEC;
	}
}

static bool was_switched(const struct perf_env *env)
{
	for (int i = 0; env->cmdline_argv && i < env->nr_cmdline; i++) {
		if (strstarts(env->cmdline_argv[i], "--switch-output"))
			return true;
	}
	return false;
}

bool clock_recording__extent(struct clock_recording *recording, s64 *first, s64 *last)
{
	const struct perf_session *session = recording->session;
	enum clk clk = clock_recording__time_clock(recording);
	u64 start = evlist__first_sample_time(session->evlist);
	u64 end = evlist__last_sample_time(session->evlist), part = 0;

	if (recording->meta.source[0] && clock_model__extent(ask(recording), clk, first, last) &&
	    (!clock_recording__to_sample_time(recording, clk, *first, &start) ||
	     !clock_recording__to_sample_time(recording, clk, *last, &end)))
		return false;

	/* Older recorders did not say where a file's part begins. */
	if (!recording->meta.start_raw_ns && !recording->facts.is_stream &&
	    was_switched(&session->header.env)) {
		recording->first_time = recording->first_time ?: read_samples(recording, false);
		part = recording->first_time;
	} else if (recording->meta.start_raw_ns) {
		clock_recording__to_sample_time(recording, CLK_MONO_RAW,
						recording->meta.start_raw_ns, &part);
	}

	*first = max(start, min(part, end));
	*last = end;
	return *first > 0 && *first <= *last && *last <= CLOCK_TIME_MAX;
}

bool clock_recording__require(struct clock_recording *recording, enum clk clk)
{
	u64 known = clock_recording__known(recording);
	char names[256];

	if (known & CLK_BIT(clk))
		return true;

	pr_err("%s: nothing ties its samples to %s. It has: %s.\n", path_of(recording),
	       clk__name(clk), clk__list(known, names, sizeof(names)));
	if (CLK_BIT(clk) & CLK_NS_MASK)
		pr_err("No time namespace of the workload was seen. Use the plain clock, or record with -p.\n");
	else if (clk == CLK_COUNTER && recording->meta.source[0])
		pr_err("That takes the TSC or the architected counter as clocksource, and a recording with it.\n");
	else if (CLK_BIT(clk) & CLK_AUX_MASK)
		pr_err("Next time, record with 'perf record --clocks=%s'.\n", clk__name(clk));
	else if (clk >= CLK_PTP)
		pr_err("Next time, record with 'perf record --clocks=/dev/%s'.\n", clk__name(clk));
	else
		pr_err("Next time, record with 'perf record --clocks'. For this file, give a reference point:\n--clock-ref now, on the boot that made it, or --clock-ref %s=TIME,%s=TIME~BOUND.\n",
		       clk__name(clock_recording__time_clock(recording)), clk__name(clk));
	return false;
}

enum clk clock_recording__find(struct clock_recording *recording, const char *name)
{
	bool tsc = !strcasecmp(name, "tsc");
	enum clk clk = tsc ? CLK_COUNTER : clk__from_name(name, strlen(name));
	char names[256];

	if (clk == CLK_NONE) {
		pr_err("Unknown clock '%s'. Known clocks: %s, tsc, auxN, ptpN.\n", name,
		       clk__list(CLK_SYSTEM_MASK | CLK_NS_MASK, names, sizeof(names)));
		return CLK_NONE;
	}

	if (tsc && clock_recording__counter(recording) != PERF_CLOCKS_COUNTER_X86_TSC) {
		pr_err("%s: it has no TSC values: the clocksource was another, or they were not recorded.\n",
		       path_of(recording));
		return CLK_NONE;
	}
	return clk;
}

void clock_recording__convert(struct clock_recording *recording, enum clk from, enum clk to,
			      int cpu, struct clock_time time, struct clock_answer *answer)
{
	clock_model__convert(ask(recording), from, to, cpu, time, answer);

	/* Clocks that samples carry fill the gaps, and are better than a reference point. */
	if ((answer->status == CLOCK_UNKNOWN || recording->facts.has_reference) &&
	    carried_mask(recording)) {
		struct clock_answer carried;

		clock_model__convert(clock_recording__carried(recording), from, to, cpu, time,
				     &carried);
		if (carried.status != CLOCK_UNKNOWN)
			*answer = carried;
	}
}

/* The kernel stamps samples in the initial time namespace. */
static s64 time_offset_ns(const struct clock_recording *recording, enum clk clk)
{
	if (recording->meta.rewritten)
		return 0;
	if (clk == CLK_MONO || clk == CLK_MONO_RAW)
		return recording->meta.mono_offset_ns;
	return clk == CLK_BOOTTIME ? recording->meta.boot_offset_ns : 0;
}

static bool convert_one(struct clock_recording *recording, enum clk from, enum clk to, int cpu,
			struct clock_time time, struct clock_time *result)
{
	struct clock_answer answer;

	clock_recording__convert(recording, from, to, cpu, time, &answer);
	if (answer.status != CLOCK_KNOWN)
		return false;

	*result = answer.time[0];
	return true;
}

bool clock_recording__place(struct clock_recording *recording, enum clk from, int cpu,
			    struct clock_time time, struct clock_time *result)
{
	enum clk to = clock_recording__time_clock(recording);

	if (to == CLK_NONE || !convert_one(recording, from, to, cpu, time, result))
		return false;

	result->value -= time_offset_ns(recording, to);
	return result->value > 0;
}

bool clock_recording__to_sample_time(struct clock_recording *recording, enum clk from, s64 value,
				     u64 *time)
{
	struct clock_time placed;

	if (!clock_recording__place(recording, from, -1, (struct clock_time) { value, 0 }, &placed))
		return false;

	*time = placed.value;
	return true;
}

static bool convert_time(struct clock_recording *recording, u64 time, u64 bound, int cpu,
			 enum clk to, struct clock_time *result)
{
	enum clk from = clock_recording__time_clock(recording);
	s64 file_bound = recording->meta.rewritten_bound_ns;
	struct clock_time known = {
		.value = time + time_offset_ns(recording, from),
		/* perf inject stores an unknown bound as CLOCK_TIME_MAX. */
		.bound = file_bound == CLOCK_TIME_MAX ? CLOCK_BOUND_UNKNOWN :
							clock_bound__add(file_bound, bound),
	};

	if (from == CLK_NONE || clock_time__is_special(time) || time > CLOCK_TIME_MAX)
		return false;
	return convert_one(recording, from, to, cpu, known, result);
}

bool clock_recording__time(struct clock_recording *recording, u64 time, int cpu, enum clk to,
			   struct clock_time *result)
{
	return convert_time(recording, time, 0, cpu, to, result);
}

/* Convert the value that @sample has for @from. */
static bool convert_value(struct clock_recording *recording, const struct perf_sample *sample,
			  enum clk from, enum clk to, struct clock_time *result)
{
	struct clock_time time = { .bound = clock_payload__bound(sample->clocks, from) };

	return clock_payload__get(sample->clocks, from, &time.value) &&
	       convert_one(recording, from, to, sample->cpu, time, result);
}

static bool convert_carrier(struct clock_recording *recording, const struct perf_sample *sample,
			    enum clk to, struct clock_time *result)
{
	enum clk time_clk = clock_recording__time_clock(recording);
	u64 bound = recording->meta.rewritten ? 0 : clock_payload__bound(sample->clocks, time_clk);
	bool is_estimate = bound == CLOCK_BOUND_UNKNOWN;
	s64 perf_ns;

	if (clock_payload__get(sample->clocks, to, &result->value)) {
		result->bound = clock_payload__bound(sample->clocks, to);
		return true;
	}

	if (is_estimate) {
		if (convert_value(recording, sample, CLK_PERF, to, result) ||
		    convert_value(recording, sample, CLK_COUNTER, to, result))
			return true;
	} else if (to != time_clk && clock_payload__get(sample->clocks, CLK_PERF, &perf_ns)) {
		return convert_value(recording, sample, CLK_PERF, to, result);
	}
	return convert_time(recording, sample->time - sample->time_shift, bound, sample->cpu, to,
			    result);
}

bool clock_recording__sample(struct clock_recording *recording, const struct perf_sample *sample,
			     enum clk to, struct clock_time *result)
{
	if (sample->clocks)
		return convert_carrier(recording, sample, to, result);

	return convert_time(recording, sample->time - sample->time_shift, sample->time_bound,
			    sample->cpu, to, result);
}

void perf_session__settle_time(struct perf_session *session, struct perf_sample *sample)
{
	enum clk clk = clock_attr__time_clock(&evlist__first(session->evlist)->core.attr);
	u64 bound = clock_payload__bound(sample->clocks, clk);
	struct clock_recording *recording;
	struct clock_time time;

	/* A conversion can call read_samples(), whose own session must not start another. */
	if (clock_time__is_special(sample->time) || is_reading_samples)
		return;

	/* Reading ahead costs time, and a bound this small changes nothing. */
	if (bound < NSEC_PER_USEC)
		return;

	sample->time_bound = bound;
	recording = perf_session__clocks(session);
	if (!recording)
		return;

	clk = clock_recording__time_clock(recording);
	if (clk != CLK_NONE && clock_recording__sample(recording, sample, clk, &time) &&
	    time.value > time_offset_ns(recording, clk)) {
		sample->time = time.value - time_offset_ns(recording, clk);
		sample->time_bound = time.bound;
	}
}
