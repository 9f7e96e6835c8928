// SPDX-License-Identifier: GPL-2.0
/* Tying clocks together in a file that has no sync points. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "../data.h"
#include "../debug.h"
#include "../env.h"
#include "../evlist.h"
#include "../session.h"
#include "../tsc.h"
#include "record/host.h"
#include "record/source.h"
#include "recording-private.h"

static int add_reference(struct clock_recording *recording, enum clk x, enum clk y,
			 struct clock_knot knot)
{
	recording->facts.has_reference = true;
	return clock_model__add_reference(recording->model, x, y, knot);
}

static void add_clock_data(struct clock_recording *recording)
{
	const struct perf_env *env = &recording->session->header.env;
	enum clk clk = clk__from_clockid(env->clock.clockid);
	u64 error_ns = recording->meta.clock_data_bound_ns ?: CLOCK_DATA_DELAY_NS;

	if (!env->clock.enabled || clk == CLK_NONE || clk == CLK_REALTIME ||
	    clock_model__find(recording->model, clk, CLK_REALTIME, -1))
		return;

	recording->facts.assumes_delay = !recording->meta.clock_data_bound_ns;
	add_reference(recording, clk, CLK_REALTIME, (struct clock_knot) {
		.at		= { env->clock.clockid_ns, env->clock.tod_ns },
		.error_ns	= min_t(u64, error_ns, KNOT_ERROR_UNKNOWN),
	});
}

/* The perf clock is a linear function of the counter: two knots on it, far apart. */
static void add_time_conv(struct clock_recording *recording)
{
	const struct perf_record_time_conv *conv = &recording->time_conv;
	const char *arch = recording->session->header.env.arch;
	struct perf_tsc_conversion tc = {
		.time_shift	= conv->time_shift,
		.time_mult	= conv->time_mult,
		.time_zero	= conv->time_zero,
	};
	u64 last_cycles = 1ULL << 61;
	struct clock_track *track;

	if (!tc.time_mult || conv->time_shift > 32 || !arch ||
	    (event_contains(*conv, time_cycles) && !conv->cap_user_time_zero) ||
	    clock_model__find(recording->model, CLK_COUNTER, CLK_PERF, -1))
		return;

	track = clock_model__track(recording->model, CLK_COUNTER, CLK_PERF, -1);
	if (!track)
		return;

	while (last_cycles >> tc.time_shift > (1ULL << 60) / tc.time_mult)
		last_cycles /= 2;
	for (int end = 0; end < 2; end++)
		clock_track__append(track, &(struct clock_knot) {
			.at	  = { end * last_cycles, tsc_to_perf_time(end * last_cycles, &tc) },
			.link	  = LINK_LINE,
			.slack_ns = 1,
		});

	arch = perf_env__arch(&recording->session->header.env);
	recording->meta.counter = !strcmp(arch, "x86") ? PERF_CLOCKS_COUNTER_X86_TSC :
				  !strcmp(arch, "arm64") ? PERF_CLOCKS_COUNTER_ARM_ARCH : 0;
}

void clock_reference__from_header(struct clock_recording *recording)
{
	add_clock_data(recording);
	add_time_conv(recording);
}

/* An old file has no boot ID. Returns why it is not from this boot, or NULL. */
static const char *why_other_boot(struct clock_recording *recording)
{
	const struct perf_env *env = &recording->session->header.env;
	struct utsname uts;
	struct stat st;

	if (uname(&uts) || !env->hostname || strcmp(env->hostname, uts.nodename))
		return "it was not recorded on a machine of this name";
	if (!env->os_release || strcmp(env->os_release, uts.release))
		return "it was recorded on another kernel";
	if (!fstat(perf_data__fd(recording->session->data), &st) &&
	    st.st_mtime + 1 < (clock_host__now(CLOCK_REALTIME) - clock_host__now(CLOCK_BOOTTIME)) /
			      (s64)NSEC_PER_SEC)
		return "it is older than this boot";
	return NULL;
}

/* Copy the last knot of each track of @live that starts from the perf clock. */
static int add_present(struct clock_recording *recording, struct clock_model *live)
{
	s64 mono_offset_ns = 0, boot_offset_ns = 0, asleep_ns;
	int err = 0;

	clock_host__time_namespace(0, &mono_offset_ns, &boot_offset_ns);
	asleep_ns = clock_host__now(CLOCK_BOOTTIME) - boot_offset_ns;
	asleep_ns -= clock_host__now(CLOCK_MONOTONIC) - mono_offset_ns;
	recording->meta.mono_offset_ns = mono_offset_ns;
	recording->meta.boot_offset_ns = boot_offset_ns;

	clock_model__for_each_track(live, track) {
		enum clk x = clock_track__clock(track, AXIS_X);
		enum clk y = clock_track__clock(track, AXIS_Y);
		size_t nr = clock_track__nr(track);
		struct clock_knot knot;

		if (err || !nr || x == CLK_COUNTER || clock_model__find(recording->model, x, y, -1))
			continue;

		knot = clock_track__knots(track)[nr - 1];
		/* There is no telling whether the machine slept before or after the recording. */
		if (asleep_ns > NSEC_PER_MSEC || clock_track__cpu(track) >= 0)
			knot.error_ns = KNOT_ERROR_UNKNOWN;
		err = add_reference(recording, x, y, knot);
	}
	return err;
}

static const char *add_now(struct clock_recording *recording)
{
	struct clock_source_config config = { .period_ns = NSEC_PER_SEC };
	const char *error = why_other_boot(recording);
	struct clock_source *source;
	struct clock_model *live;
	struct clock_sync *sync;
	int err;

	if (error)
		return error;

	source = clock_source__open(&config);
	if (IS_ERR(source))
		return "cannot read the perf clock; see kernel.perf_event_paranoid";

	live = clock_model__new();
	sync = clock_sync__new(live, CLK_SYSTEM_MASK);
	err = !sync || source->sample(source, sync, false) || add_present(recording, live);
	source->close(source);
	clock_sync__delete(sync);
	clock_model__delete(live);
	return err ? "cannot read the clocks" : NULL;
}

/* "CLOCK=TIME" */
static const char *parse_reading(struct clock_recording *recording, const char *text,
				 enum clk *clk, s64 *value)
{
	struct clock_calendar calendar = { &recording->meta.zone, 1, 0 };
	size_t len = strcspn(text, "=");
	struct clock_answer answer;
	const char *error;

	*clk = clk__from_name(text, len);
	if (*clk == CLK_NONE || !text[len])
		return "expected 'now', or CLOCK=TIME,CLOCK=TIME[~BOUND], as in perf=1.5,mono=2";

	error = clock_parse__time(text + len + 1, *clk, &calendar, &answer);
	if (!error)
		*value = answer.time[0].value;
	return error;
}

/* What follows "trace=" in @reading, or NULL. */
static const char *ticks_of(const char *reading)
{
	return strncasecmp(reading, "trace=", 6) ? NULL : reading + 6;
}

static const char *add_trace_pair(struct clock_recording *recording, const char *ticks,
				  const char *reading, s64 bound_ns)
{
	struct clock_pair pair = {
		.time.bound = bound_ns == KNOT_ERROR_UNKNOWN ? CLOCK_BOUND_UNKNOWN : (u64)bound_ns,
	};
	const char *error = clock_parse__ticks(ticks, &pair.ticks) ?:
			    parse_reading(recording, reading, &pair.clk, &pair.time.value);

	if (error)
		return error;

	if (!recording->facts.has_user_pairs)
		recording->meta.nr_pairs = 0;
	recording->facts.has_user_pairs = true;
	return clock_meta__add_pair(&recording->meta, &pair) ? "out of memory" : NULL;
}

static int compare_pairs(const void *left, const void *right)
{
	const struct clock_pair *a = left, *b = right;

	return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

static const char *check_trace_pairs(struct clock_recording *recording)
{
	struct clock_meta *meta = &recording->meta;
	struct clock_time time, last = { };

	if (meta->nr_pairs < 2)
		return "the rate of the ticks takes a second pair; put ';' between the two";

	qsort(meta->pairs, meta->nr_pairs, sizeof(*meta->pairs), compare_pairs);
	for (size_t i = 0; i < meta->nr_pairs; i++, last = time) {
		const struct clock_pair *pair = &meta->pairs[i];

		if (!clock_recording__place(recording, pair->clk, -1, pair->time, &time))
			return "the file cannot relate one of these times to its samples";
		if (i && (pair->ticks == pair[-1].ticks || time.value <= last.value))
			return "a later time must have more ticks";
	}
	return NULL;
}

static const char has_sync_points[] = "this file has sync points, which are better";

static const char *add_pair(struct clock_recording *recording, char *text)
{
	char *bound = strchr(text, '~'), *comma = strchr(text, ',');
	const char *second = "";
	s64 value[2], bound_ns = KNOT_ERROR_UNKNOWN;
	const char *error = NULL;
	struct clock_knot knot;
	enum clk clk[2];
	int x;

	if (bound) {
		*bound++ = '\0';
		error = clock_parse__duration(strim(bound), 1, &bound_ns);
		if (!error && bound_ns >= KNOT_ERROR_UNKNOWN)
			error = "a bound must be under 4 s; leave it out if there is none";
	}
	if (error)
		return error;
	if (comma) {
		*comma = '\0';
		second = skip_spaces(comma + 1);
	}

	if (ticks_of(text))
		return add_trace_pair(recording, ticks_of(text), second, bound_ns);
	if (ticks_of(second))
		return add_trace_pair(recording, ticks_of(second), text, bound_ns);
	if (recording->meta.source[0])
		return has_sync_points;

	error = parse_reading(recording, text, &clk[0], &value[0]) ?:
		parse_reading(recording, second, &clk[1], &value[1]);
	if (error)
		return error;
	if (clk[0] == clk[1])
		return "it needs two different clocks";

	/* Choose the axes as the header's tracks have them, so that the points join those. */
	x = clk[1] == CLK_COUNTER || (clk[0] != CLK_COUNTER &&
				      (clk[1] == CLK_PERF || clk[0] == CLK_REALTIME));
	knot = (struct clock_knot) { .at = { value[x], value[!x] }, .error_ns = bound_ns };
	if (add_reference(recording, clk[x], clk[!x], knot))
		return "it is earlier than another reference point for the same clocks";
	return NULL;
}

int clock_recording__add_references(struct clock_recording *recording, const char *text)
{
	char *copy = strdup(text), *rest = copy, *one;
	const char *error = copy ? NULL : "out of memory";

	/* The header's point is the earliest, so it has to be added first. */
	clock_recording__known(recording);
	recording->facts.has_user_pairs = false;

	while (!error && (one = strsep(&rest, ";")) != NULL) {
		one = strim(one);
		if (!strcmp(one, "now")) {
			error = recording->meta.source[0] ? has_sync_points : add_now(recording);
			continue;
		}
		error = add_pair(recording, one);
	}

	recording->is_prepared = false;
	if (!error && recording->facts.has_user_pairs)
		error = check_trace_pairs(recording);
	if (error)
		pr_err("--clock-ref %s: %s.\n", text, error);
	free(copy);
	return error ? -1 : 0;
}
