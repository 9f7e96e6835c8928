// SPDX-License-Identifier: GPL-2.0
/*
 * perf clocks merge: the samples of several recordings in one order.
 *
 * A stepped clock puts even one recording out of order, so all samples are
 * sorted. Their text waits in a temporary file.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>
#include <clocks/array.h>
#include <clocks/escape.h>
#include <clocks/text.h>

#include "../../addr_location.h"
#include "../../backport.h"
#include "../../build-id.h"
#include "../../debug.h"
#include "../../event.h"
#include "../../evlist.h"
#include "../../evsel.h"
#include "../../machine.h"
#include "../../session.h"
#include "../../symbol.h"
#include "../../thread.h"
#include "../../trace-event.h"
#include "command.h"

/* Samples with no time on the common clock go last. */
#define NO_TIME	INT64_MAX

struct merge_line {
	s64 time;
	u64 offset;
};

struct merge {
	const char *clock_name;
	enum clk clk;
	/* The first recording is a host, whose counter plus this is its guests'. */
	bool by_counter;
	s64 counter_offset;
	bool several_boots;

	struct merge_input *inputs;
	int nr_inputs, label_width;
	FILE *text;
	struct merge_line *lines;
	size_t nr_lines;
};

struct merge_input {
	struct clock_input input;
	struct merge *merge;
	/* The path, safe to print. */
	char label[256];
	u64 nr_unknown;
};

static bool is_guest(const struct merge_input *one)
{
	return one->merge->by_counter && one != one->merge->inputs;
}

/* How far the machine's realtime was from UTC at @sample, if that matters here. */
static u64 distance_from_utc(const struct merge_input *one, const struct perf_sample *sample)
{
	struct clock_recording *recording = one->input.recording;
	struct clock_time raw;

	if (!one->merge->several_boots || one->merge->by_counter || one->merge->clk >= CLK_PTP)
		return 0;
	if (!clock_recording__sample(recording, sample, CLK_MONO_RAW, &raw))
		return CLOCK_BOUND_UNKNOWN;
	return clock_meta__utc_bound(clock_recording__meta(recording), raw.value);
}

static bool time_of(const struct merge_input *one, const struct perf_sample *sample,
		    struct clock_time *time)
{
	const struct merge *merge = one->merge;
	struct clock_answer answer;

	if (!clock_recording__sample(one->input.recording, sample,
				     is_guest(one) ? CLK_COUNTER : merge->clk, time))
		return false;

	if (is_guest(one)) {
		if (__builtin_sub_overflow(time->value, merge->counter_offset, &time->value))
			return false;
		clock_recording__convert(merge->inputs->input.recording, CLK_COUNTER, merge->clk,
					 -1, *time, &answer);
		*time = answer.time[0];
		return answer.status == CLOCK_KNOWN;
	}

	time->bound = clock_bound__add(time->bound, distance_from_utc(one, sample));
	return true;
}

static int check(struct merge_input *one)
{
	struct clock_recording *recording = one->input.recording;
	const struct merge *merge = one->merge;

	if (merge->by_counter && !clock_recording__require(recording, CLK_COUNTER))
		return -1;
	return is_guest(one) || clock_recording__require(recording, merge->clk) ? 0 : -1;
}

static void print_what(FILE *fp, struct perf_sample *sample, struct evsel *evsel,
		       struct machine *machine)
{
	struct addr_location al;

	addr_location__init(&al);
	machine__resolve(machine, &al, sample);

	fprintf(fp, " %16s %7d", al.thread ? thread__comm_str(al.thread) : ":-1", sample->tid);
	if (evsel->core.attr.sample_type & PERF_SAMPLE_CPU)
		fprintf(fp, " [%03d]", sample->cpu);
	fprintf(fp, " %s: ", evsel__name(evsel));

#ifdef HAVE_LIBTRACEEVENT
	if (evsel__tp_format(evsel) && sample->raw_data)
		event_format__fprintf(evsel__tp_format(evsel), sample->cpu, sample->raw_data,
				      sample->raw_size, fp);
#endif
	if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT)
		fprintf(fp, "%" PRIx64 " %s", sample->ip, al.sym ? al.sym->name : "[unknown]");

	addr_location__exit(&al);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct machine *machine)
{
	struct merge_input *one = container_of(tool, struct merge_input, input.tool);
	struct evsel *evsel = evlist__id2evsel(one->input.session->evlist, sample->id);
	struct merge *merge = one->merge;
	char text[CLOCK_TEXT_MAX] = "?";
	struct merge_line *line = array__push(merge->lines, merge->nr_lines);
	struct clock_time time;

	if (!line)
		return -ENOMEM;

	if (time_of(one, sample, &time)) {
		*clock_text__time(text, merge->clk, time) = '\0';
	} else {
		time.value = NO_TIME;
		one->nr_unknown++;
	}

	*line = (struct merge_line) { time.value, ftello(merge->text) };
	fprintf(merge->text, "%-30s %-*s", text, merge->label_width, one->label);
	print_what(merge->text, sample, evsel, machine);
	fputc('\0', merge->text);
	return 0;
}

static int open_input(struct merge_input *one)
{
	struct perf_tool *tool = &one->input.tool;
	int err = clock_input__open(&one->input);

	perf_tool__set_sample(tool, process_sample);
	tool->mmap	= perf_event__process_mmap;
	tool->mmap2	= perf_event__process_mmap2;
	tool->comm	= perf_event__process_comm;
	tool->fork	= perf_event__process_fork;
	tool->exit	= perf_event__process_exit;
	tool->build_id	= perf_event__process_build_id;
	tool->id_index	= perf_event__process_id_index;
	return err;
}

static bool same_boot(const struct clock_meta *a, const struct clock_meta *b)
{
	return a->boot_id[0] && !strcmp(a->boot_id, b->boot_id);
}

static int compare_boots(struct merge *merge)
{
	const struct clock_meta *first = clock_recording__meta(merge->inputs->input.recording);
	bool global = merge->clk == CLK_REALTIME || merge->clk == CLK_TAI || merge->clk >= CLK_PTP;

	for (int i = 1; i < merge->nr_inputs; i++) {
		const struct clock_meta *meta =
			clock_recording__meta(merge->inputs[i].input.recording);

		merge->several_boots |= !same_boot(first, meta);
		if (global || merge->by_counter ||
		    (same_boot(first, meta) && meta->mono_offset_ns == first->mono_offset_ns &&
		     meta->boot_offset_ns == first->boot_offset_ns))
			continue;

		pr_err("%s and %s are not known to share %s: their boot or time namespace differs.\n"
		       "Use --clock realtime or, for a host and its guest, --counter-offset.\n",
		       merge->inputs->label, merge->inputs[i].label, clk__name(merge->clk));
		return -1;
	}
	return 0;
}

static void warn_of(const struct merge_input *one)
{
	const struct clock_meta *meta = clock_recording__meta(one->input.recording);
	const struct merge *merge = one->merge;
	bool synchronised = true, bounded = true;

	if (one->nr_unknown)
		pr_warning("%s: %" PRIu64 " samples have no time on %s; they come last.\n",
			   one->label, one->nr_unknown, clk__name(merge->clk));
	if (!merge->several_boots || merge->by_counter)
		return;

	if (merge->clk >= CLK_PTP) {
		if (one == merge->inputs)
			pr_warning("The bounds leave out how far the machines' PTP clocks are from each other.\n");
		return;
	}

	for (size_t i = 0; i < meta->nr_ntp; i++) {
		synchronised &= !!meta->ntp[i].synchronised;
		bounded &= clock_meta__utc_bound(meta, meta->ntp[i].raw_ns) != CLOCK_BOUND_UNKNOWN;
	}
	if (meta->nr_ntp && synchronised && bounded)
		return;

	pr_warning("%s: host %s %s%s. Where a bound is '?', the order between hosts may be wrong.\n",
		   one->label, meta->hostname[0] ? meta->hostname : "?",
		   !meta->nr_ntp ? "has no record of its NTP state; use 'perf record --clocks'" :
		   !synchronised ? "was not synchronised" :
		   "has a time daemon that reports no error bound; chrony and ntpd report one",
		   !synchronised && meta->nr_ntp > 1 ? " all the time" : "");
}

static int compare_lines(const void *left, const void *right)
{
	const struct merge_line *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static int print_lines(struct merge *merge)
{
	off_t size = ftello(merge->text);
	char *text;

	if (!merge->nr_lines)
		return 0;

	text = fflush(merge->text) || ferror(merge->text) ? MAP_FAILED :
	       mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(merge->text), 0);
	if (text == MAP_FAILED) {
		pr_err("Cannot use a temporary file: %m\n");
		return -1;
	}

	qsort(merge->lines, merge->nr_lines, sizeof(*merge->lines), compare_lines);
	for (size_t i = 0; i < merge->nr_lines; i++) {
		const char *line = text + merge->lines[i].offset;

		/* The names of threads and symbols, and tracepoints' fields, are anybody's text. */
		escape__print_text(stdout, line, strlen(line));
		putchar('\n');
	}

	munmap(text, size);
	return 0;
}

static int merge_inputs(struct merge *merge)
{
	struct merge_input *end = merge->inputs + merge->nr_inputs, *one;
	int err = 0;

	for (one = merge->inputs; one < end && !err; one++) {
		err = open_input(one);
		/* The boots must be known before the first sample gets its bound. */
		if (!err && clock_recording__is_stream(one->input.recording)) {
			pr_err("%s is in pipe format. Make it a file first: perf inject -i %s -o FILE\n",
			       one->label, one->label);
			err = -1;
		}
	}
	if (err)
		return err;

	merge->clk = clock_recording__find(merge->inputs->input.recording, merge->clock_name);
	if (merge->clk == CLK_NONE || compare_boots(merge))
		return -1;
	for (one = merge->inputs; one < end; one++) {
		if (check(one))
			return -1;
	}

	err = symbol__init(&merge->inputs->input.session->header.env);
	for (one = merge->inputs; one < end && !err; one++) {
		err = perf_session__process_events(one->input.session);
		warn_of(one);
	}
	return err ?: print_lines(merge);
}

static int parse_offset(const struct option *opt, const char *arg, int unset)
{
	struct merge *merge = opt->value;
	char *end;

	merge->by_counter = !unset;
	if (unset)
		return 0;

	/* KVM shows a negative offset as an unsigned number. */
	errno = 0;
	merge->counter_offset = strtoull(arg, &end, 0);
	if (errno || end == arg || *end) {
		pr_err("--counter-offset %s: expected a number of cycles.\n", arg);
		return -1;
	}
	return 0;
}

int clocks__merge(int argc, const char **argv)
{
	static const char * const usage[] = { "perf clocks merge [<options>] <file>...", NULL };
	struct merge merge = { .clock_name = "realtime" };
	bool force = false;
	const struct option options[] = {
		OPT_STRING(0, "clock", &merge.clock_name, "name",
			   "the common clock (default: realtime)"),
		OPT_CALLBACK(0, "counter-offset", &merge, "cycles",
			     "the guests' counter less that of the host, which is the first file",
			     parse_offset),
		OPT_BOOLEAN('f', "force", &force, "don't complain, do it"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	int err = -1;

	argc = parse_options(argc, argv, options, usage, 0);
	if (!argc)
		usage_with_options(usage, options);

	merge.inputs = calloc(argc, sizeof(*merge.inputs));
	merge.text = tmpfile();
	if (merge.inputs && merge.text) {
		for (merge.nr_inputs = 0; merge.nr_inputs < argc; merge.nr_inputs++) {
			struct merge_input *one = &merge.inputs[merge.nr_inputs];

			one->merge = &merge;
			one->input.data.path = argv[merge.nr_inputs];
			escape__text(one->label, sizeof(one->label), one->input.data.path);
			one->input.data.force = force;
			merge.label_width = max_t(int, merge.label_width, strlen(one->label));
		}
		err = merge_inputs(&merge);
	} else {
		pr_err("Cannot make a temporary file: %m\n");
	}

	for (int i = 0; i < merge.nr_inputs; i++)
		clock_input__close(&merge.inputs[i].input);
	if (merge.text)
		fclose(merge.text);
	free(merge.inputs);
	free(merge.lines);
	return err;
}
