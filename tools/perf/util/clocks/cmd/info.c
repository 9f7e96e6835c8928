// SPDX-License-Identifier: GPL-2.0
/* perf clocks info: the clocks of a recording, their drift, breaks and bounds. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>
#include <clocks/payload.h>
#include <clocks/summary.h>
#include <clocks/text.h>
#include <clocks/wide.h>

#include "../../backport.h"
#include "../../debug.h"
#include "../../evlist.h"
#include "../../session.h"
#include "../record/source.h"
#include "command.h"
#include "json.h"

/* The text says how far off a rate may be from this much on. */
#define ROUGH_RATE_PPB	1000

struct info {
	struct clock_recording *recording;
	const struct clock_meta *meta;
	struct clock_model *model;
	/* "kernel", "stock", "samples", "header" or "none". */
	const char *source;
	u64 mask;
	bool has_span;
	char start[CLOCK_TEXT_MAX], end[CLOCK_TEXT_MAX];
	struct clock_break *breaks;
	size_t nr_breaks;
	bool synchronised;
	u64 utc_bound_ns;
};

/* Returned by value, so that a call can stand among the arguments of printf(). */
struct text {
	char text[CLOCK_TEXT_MAX];
};

static struct text ppm(s64 ppb)
{
	u64 size = clock_distance(ppb, 0);
	struct text out;

	scnprintf(out.text, sizeof(out.text), "%s%" PRIu64 ".%03" PRIu64, ppb < 0 ? "-" : "",
		  size / 1000, size % 1000);
	return out;
}

static struct text ppm_bound(u64 bound_ppb, const char *unknown)
{
	struct text out;

	if (bound_ppb <= INT64_MAX)
		return ppm(bound_ppb);
	scnprintf(out.text, sizeof(out.text), "%s", unknown);
	return out;
}

static struct text seconds(s64 ns)
{
	struct text out;

	*clock_text__seconds(out.text, ns, 9) = '\0';
	return out;
}

static struct text bound(u64 bound_ns, const char *unknown)
{
	struct text out;

	if (bound_ns == CLOCK_BOUND_UNKNOWN)
		scnprintf(out.text, sizeof(out.text), "%s", unknown);
	else
		scnprintf(out.text, sizeof(out.text), "%" PRIu64, bound_ns);
	return out;
}

static const char *axis_name(const struct clock_track *track, enum clock_axis axis)
{
	return clk__name(clock_track__clock(track, axis));
}

static struct text causes(const struct clock_break *brk)
{
	struct text out;

	clock_causes__names(brk->after->causes, out.text, sizeof(out.text));
	return out;
}

/* With a reference point, the bound depends on how far the samples are from it. */
static void summarise(const struct info *info, enum clk clk, struct clock_summary *summary)
{
	struct clock_recording *recording = info->recording;
	struct evlist *evlist = clock_recording__session(recording)->evlist;
	s64 first_ns, last_ns;

	clock_summary__of(info->model, clk, summary);
	if (CLK_BIT(clk) & CLK_AUX_MASK &&
	    !clock_model__extent(info->model, clk, &first_ns, &last_ns)) {
		summary->worst_line_ns = CLOCK_BOUND_UNKNOWN;
		summary->worst_ns = CLOCK_BOUND_UNKNOWN;
		summary->nr_gaps = 1;
	}
	if (!clock_recording__has_reference(recording) ||
	    info->model != clock_recording__model(recording) ||
	    clk == clock_recording__time_clock(recording) || clk == CLK_COUNTER)
		return;

	for (int end = 0; end < 2; end++) {
		struct clock_time time = { .bound = CLOCK_BOUND_UNKNOWN };

		clock_recording__time(recording, end ? evlist__last_sample_time(evlist) :
				      evlist__first_sample_time(evlist), -1, clk, &time);
		summary->worst_ns = max(summary->worst_ns, time.bound);
		summary->worst_line_ns = summary->worst_ns;
	}
}

static int gather(struct info *info, struct clock_recording *recording)
{
	const struct clock_meta *meta = clock_recording__meta(recording);
	struct clock_calendar calendar;
	ssize_t nr_breaks;

	*info = (struct info) {
		.recording	= recording,
		.meta		= meta,
		.model		= clock_recording__best_model(recording),
		.source		= meta->source,
		.mask		= clock_recording__known(recording),
		.synchronised	= meta->nr_ntp,
		.utc_bound_ns	= meta->nr_ntp ? 0 : CLOCK_BOUND_UNKNOWN,
	};

	if (info->model != clock_recording__model(recording))
		info->source = "samples";
	else if (!meta->source[0])
		info->source = clock_model__next(info->model, NULL) ? "header" : "none";

	clock_recording__calendar(recording, &calendar);
	info->has_span = clock_model__extent(info->model, CLK_REALTIME, &calendar.first_ns,
					     &calendar.last_ns);
	*clock_text__iso(info->start, calendar.zone, calendar.first_ns) = '\0';
	*clock_text__iso(info->end, calendar.zone, calendar.last_ns) = '\0';

	for (size_t i = 0; i < meta->nr_ntp; i++) {
		info->synchronised &= !!meta->ntp[i].synchronised;
		info->utc_bound_ns = max(info->utc_bound_ns,
					 clock_meta__utc_bound(meta, meta->ntp[i].raw_ns));
	}

	nr_breaks = clock_summary__breaks(info->model, &info->breaks);
	if (nr_breaks < 0)
		return -1;
	info->nr_breaks = nr_breaks;
	return 0;
}

static void print_machine(const struct info *info)
{
	const struct clock_meta *meta = info->meta;

	printf("host:        %s, boot %s\n", meta->hostname, meta->boot_id);
	printf("NTP:         %s", !meta->nr_ntp ? "not recorded" :
	       info->synchronised ? "synchronised" : "not synchronised");
	if (info->utc_bound_ns != CLOCK_BOUND_UNKNOWN)
		printf(", within %s s of UTC", seconds(info->utc_bound_ns).text);
	else if (info->synchronised)
		printf(", but its daemon reports no error bound");
	putchar('\n');

	if (meta->mono_offset_ns || meta->boot_offset_ns)
		printf("namespace:   the recorder's: mono %s s, boottime %s s\n",
		       seconds(meta->mono_offset_ns).text, seconds(meta->boot_offset_ns).text);
	if (meta->workload_mono_ns || meta->workload_boot_ns)
		printf("namespace:   the workload's, on top: mono %s s, boottime %s s\n",
		       seconds(meta->workload_mono_ns).text, seconds(meta->workload_boot_ns).text);
}

static void print_source(const struct info *info)
{
	const struct clock_recording_facts *facts = clock_recording__facts(info->recording);
	const struct clock_meta *meta = info->meta;

	printf("source:      %s", info->source);
	if (meta->source[0])
		printf(", %" PRId64 " sync points, period %s s", meta->nr_points,
		       seconds(meta->period_ns).text);
	putchar('\n');

	if (!strcmp(info->source, "stock"))
		printf("assumes:     no slew above %d ppm comes and goes between two points\n",
		       STOCK_SLEW_PPB / 1000);
	if (clock_recording__has_reference(info->recording))
		printf("assumes:     no step, no suspend, and drift below %d ppm\n",
		       REFERENCE_DRIFT_PPB / 1000);
	if (facts->assumes_delay)
		printf("assumes:     the recorder read the header's two clocks within %d ms\n",
		       CLOCK_DATA_DELAY_NS / 1000000);
	if (!strcmp(info->source, "none"))
		puts("hint:        record with 'perf record --clocks', or give --clock-ref");

	if (meta->nr_lost_points || meta->nr_missed_breaks || facts->nr_damaged)
		printf("lost:        %" PRId64 " points, %" PRId64 " breaks, %u damaged records\n",
		       meta->nr_lost_points, meta->nr_missed_breaks, facts->nr_damaged);
	if (meta->source[0] && !meta->complete)
		puts("incomplete:  the last sync points are missing: the last times are unknown");
}

static void print_rough_rates(const struct info *info)
{
	const char *separator = "\n";

	for_each_clk(clk, info->mask) {
		struct clock_summary summary;

		clock_summary__of(info->model, clk, &summary);
		if (summary.drift.bound_ppb >= ROUGH_RATE_PPB)
			printf("%sThe rate of %s may be off by %s ppm.\n", separator,
			       clk__name(clk), ppm_bound(summary.drift.bound_ppb, "?").text);
		else if (summary.bound_hz > clock_ppb_of(summary.hz, ROUGH_RATE_PPB))
			printf("%sThe rate of %s may be off by %s Hz.\n", separator,
			       clk__name(clk), bound(summary.bound_hz, "?").text);
		else
			continue;
		separator = "";
	}
}

static void print_text(const struct info *info)
{
	print_source(info);
	if (info->meta->source[0])
		print_machine(info);
	printf("sample time: %s\n", clk__name(clock_recording__time_clock(info->recording)));
	if (info->has_span)
		printf("realtime:    %s to %s\n", info->start, info->end);

	printf("\n%-12s %-30s %16s %16s\n", "clock", "rate", "worst bound, ns", "at breaks, ns");
	for_each_clk(clk, info->mask) {
		struct clock_summary summary;
		char rate[CLOCK_TEXT_MAX] = "";

		summarise(info, clk, &summary);
		if (summary.hz)
			scnprintf(rate, sizeof(rate), "%" PRIu64 " Hz (%s)", summary.hz,
				  clock_counter__name(clock_recording__counter(info->recording)));
		else if (summary.against != CLK_NONE)
			scnprintf(rate, sizeof(rate), "%s%s ppm against %s",
				  summary.drift.ppb < 0 ? "" : "+", ppm(summary.drift.ppb).text,
				  clk__name(summary.against));

		printf("%-12s %-30s %16s %16s%s\n", clk__name(clk), rate,
		       bound(summary.worst_line_ns, "?").text, bound(summary.worst_ns, "?").text,
		       summary.nr_gaps ? "  (has gaps)" : "");
	}
	print_rough_rates(info);

	printf("\n%zu break%s\n", info->nr_breaks, info->nr_breaks == 1 ? "" : "s");
	for (const struct clock_break *brk = info->breaks; brk < info->breaks + info->nr_breaks;
	     brk++) {
		printf("  %s=%s  %-12s %s", axis_name(brk->track, AXIS_X),
		       seconds(brk->after->at[AXIS_X]).text, causes(brk).text,
		       axis_name(brk->track, AXIS_Y));
		if (brk->after->causes != PERF_CLOCKS_CAUSE_FREQUENCY)
			printf(" %s%s~%s\n", brk->step.value < 0 ? "" : "+",
			       seconds(brk->step.value).text, bound(brk->step.bound, "?").text);
		else if (brk->has_rate)
			printf(" %s%s ppm\n", brk->rate.ppb < 0 ? "" : "+",
			       ppm(brk->rate.ppb).text);
		else
			puts(" ? ppm");
	}
}

static void print_json_clock(struct clock_json *json, const struct info *info, enum clk clk)
{
	struct clock_summary summary;

	summarise(info, clk, &summary);
	clock_json__open(json, NULL, '{');
	clock_json__string(json, "name", clk__name(clk));
	clock_json__word(json, "worst_bound_ns", bound(summary.worst_line_ns, "null").text);
	clock_json__word(json, "worst_bound_at_breaks_ns", bound(summary.worst_ns, "null").text);
	clock_json__integer(json, "gaps", summary.nr_gaps);
	if (summary.hz) {
		clock_json__integer(json, "hz", summary.hz);
		clock_json__word(json, "bound_hz", bound(summary.bound_hz, "null").text);
	} else if (summary.against != CLK_NONE) {
		clock_json__word(json, "drift_ppm", ppm(summary.drift.ppb).text);
		clock_json__string(json, "against", clk__name(summary.against));
		clock_json__word(json, "drift_bound_ppm",
				 ppm_bound(summary.drift.bound_ppb, "null").text);
	}
	clock_json__close(json, '}');
}

static void print_json_break(struct clock_json *json, const struct clock_break *brk)
{
	clock_json__open(json, NULL, '{');
	clock_json__string(json, "cause", causes(brk).text);
	clock_json__string(json, "clock", axis_name(brk->track, AXIS_Y));
	clock_json__integer(json, "step_ns", brk->step.value);
	clock_json__string(json, "at_clock", axis_name(brk->track, AXIS_X));
	clock_json__integer(json, "from_ns", brk->before->at[AXIS_X]);
	clock_json__integer(json, "to_ns", brk->after->at[AXIS_X]);
	clock_json__word(json, "step_bound_ns", bound(brk->step.bound, "null").text);
	clock_json__word(json, "rate_change_ppm", brk->has_rate ? ppm(brk->rate.ppb).text : "null");
	clock_json__word(json, "rate_change_bound_ppm",
			 brk->has_rate ? ppm_bound(brk->rate.bound_ppb, "null").text : "null");
	clock_json__close(json, '}');
}

static void print_json_machine(struct clock_json *json, const struct info *info)
{
	const struct clock_meta *meta = info->meta;

	clock_json__string(json, "hostname", meta->hostname);
	clock_json__string(json, "boot_id", meta->boot_id);
	clock_json__word(json, "complete", meta->complete ? "true" : "false");
	clock_json__integer(json, "period_ns", meta->period_ns);
	clock_json__integer(json, "sync_points", meta->nr_points);

	clock_json__open(json, "lost", '{');
	clock_json__integer(json, "sync_points", meta->nr_lost_points);
	clock_json__integer(json, "breaks", meta->nr_missed_breaks);
	clock_json__integer(json, "damaged_records",
			    clock_recording__facts(info->recording)->nr_damaged);
	clock_json__close(json, '}');

	clock_json__open(json, "ntp", '{');
	clock_json__word(json, "synchronised", info->synchronised ? "true" : "false");
	clock_json__word(json, "max_error_ns", bound(info->utc_bound_ns, "null").text);
	clock_json__close(json, '}');

	clock_json__open(json, "time_namespace", '{');
	clock_json__integer(json, "mono_ns", meta->mono_offset_ns);
	clock_json__integer(json, "boottime_ns", meta->boot_offset_ns);
	clock_json__integer(json, "workload_mono_ns", meta->workload_mono_ns);
	clock_json__integer(json, "workload_boottime_ns", meta->workload_boot_ns);
	clock_json__close(json, '}');
}

static void print_json(const struct info *info)
{
	struct clock_json json = { };

	clock_json__open(&json, NULL, '{');
	clock_json__string(&json, "source", info->source);
	clock_json__string(&json, "sample_time",
			   clk__name(clock_recording__time_clock(info->recording)));
	if (info->has_span) {
		clock_json__string(&json, "start", info->start);
		clock_json__string(&json, "end", info->end);
	}
	if (info->meta->source[0])
		print_json_machine(&json, info);

	clock_json__open(&json, "clocks", '[');
	for_each_clk(clk, info->mask)
		print_json_clock(&json, info, clk);
	clock_json__close(&json, ']');

	clock_json__open(&json, "breaks", '[');
	for (size_t i = 0; i < info->nr_breaks; i++)
		print_json_break(&json, &info->breaks[i]);
	clock_json__close(&json, ']');
	clock_json__close(&json, '}');
}

/* What is left of the sync points after merging, and how each is tied to the one before. */
static void print_points(const struct info *info)
{
	static const char * const links[LINK_NR] = { "gap", "line", "step", "rise", "asleep" };

	clock_model__for_each_track(info->model, track) {
		for (size_t i = 0; i < clock_track__nr(track); i++) {
			const struct clock_knot *knot = &clock_track__knots(track)[i];
			u64 error_ns = clock_knot__bound(knot);

			for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
				struct clock_time time = { knot->at[axis], axis ? error_ns : 0 };
				enum clk clk = clock_track__clock(track, axis);
				char text[CLOCK_TEXT_MAX];

				*clock_text__time(text, clk, time) = '\0';
				printf("%s=%s ", clk__name(clk), text);
			}
			if (clock_track__cpu(track) >= 0)
				printf("[%03d] ", clock_track__cpu(track));
			puts(links[knot->link]);
		}
	}
}

int clocks__info(int argc, const char **argv)
{
	static const char * const usage[] = { "perf clocks info [<options>] [<file>]", NULL };
	struct clock_input input = { };
	struct info info = { };
	void (*print)(const struct info *info) = print_text;
	bool points = false;
	bool json = false;
	const struct option options[] = {
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "points", &points, "list the sync points instead"),
		OPT_CLOCK_INPUT(&input),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !input.data.path)
		usage_with_options(usage, options);
	if (argc)
		input.data.path = argv[0];

	if (json)
		print = print_json;
	if (points)
		print = print_points;

	err = clock_input__load(&input) ?: gather(&info, input.recording);
	if (!err)
		print(&info);

	free(info.breaks);
	clock_input__close(&input);
	return err;
}
