// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <clocks/format.h>

#include "../../backport.h"
#include "../../debug.h"
#include "../../evlist.h"
#include "../../evsel.h"
#include "../../evsel_config.h"
#include "../../record.h"
#include "collector.h"
#include "generator.h"
#include "host.h"
#include "recorder.h"

#define ASKED_PERIOD_NS		(10 * NSEC_PER_MSEC)
#define SILENT_PERIOD_NS	(250 * NSEC_PER_MSEC)
/* The time between two writes to a file, so that a killed recorder loses less than a second. */
#define FILE_INTERVAL_NS	(500 * NSEC_PER_MSEC)
/* The least time between two writes to a pipe. */
#define PIPE_INTERVAL_NS	(10 * NSEC_PER_MSEC)
#define SPARE_DESCRIPTORS	16

struct clock_recorder {
	struct clock_collector collector;
	struct clock_target *targets;
	struct clock_writer writer;
	/* NULL without --clocks-generator, and once it has failed. */
	struct clock_generator *generator;
	s64 generator_due_ns;
	/* The user has used an option that is about clocks. -k alone is not one. */
	bool asked;
	bool is_pipe;
	/* With --tail-synthesize, a pipe's reader knows no event until the end. */
	bool wait_for_end;
	/* The ring buffers keep samples of any age. */
	bool overwrite;

	/* What this file has so far. */
	struct clock_meta written;
	size_t nr_zone_written, nr_ntp_written, nr_pairs_written;
	s64 nr_lost_told;
	/* On CLOCK_MONOTONIC_RAW: our last write, and the last pass over the ring buffers. */
	s64 written_at_ns, passed_at_ns;

	/* For a pipe: it has points that are later than all samples of the last round. */
	bool round_is_covered;
	/* For a pipe: samples were written, and their round is still open. */
	bool round_is_owed;
	/* For a pipe: how often points were asked for since the last round ended. */
	u64 nr_round_requests;
};

/* Returns 0, or -1 after a message. */
static int read_generator(struct clock_recorder *recorder)
{
	struct clock_collector *collector = &recorder->collector;
	struct clock_pair pair;

	if (!recorder->generator)
		return 0;

	if (clock_generator__read(recorder->generator, &pair)) {
		clock_generator__close(recorder->generator);
		recorder->generator = NULL;
		return -1;
	}

	/* If there is no memory for this pair, the next one will do. */
	pthread_mutex_lock(&collector->lock);
	clock_meta__add_pair(&collector->meta, &pair);
	pthread_mutex_unlock(&collector->lock);
	recorder->generator_due_ns = pair.time.value + collector->config.period_ns;
	return 0;
}

static int list_targets(struct clock_recorder *recorder, const struct record_opts *opts,
			struct evlist *evlist)
{
	struct clock_source_config *config = &recorder->collector.config;
	struct perf_cpu_map *cpus = evlist__core(evlist)->user_requested_cpus;
	struct perf_thread_map *threads = evlist__core(evlist)->threads;
	int nr_threads = perf_thread_map__nr(threads), nr_cpus = perf_cpu_map__nr(cpus);
	pid_t first = perf_thread_map__pid(threads, 0), workload = evlist__workload_pid(evlist);

	recorder->targets = calloc(nr_cpus * nr_threads, sizeof(*recorder->targets));
	if (!recorder->targets)
		return -ENOMEM;

	for (int index = 0; index < nr_cpus; index++) {
		for (int i = 0; i < nr_threads; i++)
			recorder->targets[config->nr_targets++] = (struct clock_target) {
				.tid = perf_thread_map__pid(threads, i),
				.cpu = perf_cpu_map__cpu(cpus, index).cpu,
			};
	}

	config->targets = recorder->targets;
	config->inherit = !opts->no_inherit;
	recorder->collector.workload = workload > 0 ? workload : max(first, 0);
	return 0;
}

static void say_source(const struct clock_collector *collector, bool in_samples)
{
	bool stock = !strcmp(collector->meta.source, "stock");

	if (quiet)
		return;

	if (stock && !clock_host__sample_mask())
		fprintf(stderr, "[ perf record: %s; sync points come from user space%s ]\n",
			clock_host__sync_pmu() < 0 ? "this kernel lacks PERF_SAMPLE_CLOCKS" :
			"the kernel cannot sample this clocksource",
			in_samples ? ", and samples carry only their time" : "");
	else
		fprintf(stderr, "[ perf record: sync points come from %s ]\n",
			stock ? "user space" : "the kernel");

	for_each_clk(clk, collector->mask & CLK_PTP_MASK)
		fprintf(stderr, "[ perf record: %s is read with %s ]\n", clk__name(clk),
			collector->sources[clk] ? collector->sources[clk]->name : "errors");
}

static void say_error(const struct clock_recorder *recorder, const char *what, int err)
{
	enum clk clk = recorder->collector.error_clk;
	char buf[STRERR_BUFSIZE];
	const char *reason = str_error_r(-err, buf, sizeof(buf));

	if (clk >= CLK_PTP)
		clock_record_opts__say_ptp_error(what, clk, err);
	else if (recorder->asked)
		pr_err("%s the system clocks: %s.%s\n", what, reason,
		       err == -ENOBUFS ? " Try a smaller -m, or raise 'ulimit -l'." : "");
	else
		pr_debug("%s the system clocks: %s\n", what, reason);
}

/* perf record has yet to read /proc and object files, which matters more than sync points. */
static bool has_descriptors_to_spare(void)
{
	int copies[SPARE_DESCRIPTORS], nr = 0;

	while (nr < SPARE_DESCRIPTORS && (copies[nr] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		nr++;
	for (int i = 0; i < nr; i++)
		close(copies[i]);
	return nr == SPARE_DESCRIPTORS;
}

void clock_recorder__hold_events(struct evlist *evlist, bool hold)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->immediate || evsel__is_dummy_event(evsel))
			continue;
		if (hold)
			perf_evsel__disable(&evsel->core);
		else
			perf_evsel__enable(&evsel->core);
	}
}

int clock_recorder__start(struct clock_recorder **result, const struct clock_record_opts *opts,
			  const struct record_opts *record_opts, struct evlist *evlist,
			  bool is_pipe, clock_recorder_write_t write, void *context)
{
	bool on_output = record_opts->clockid_on_output;
	bool by_name = !opts->off && (opts->mask || opts->period_ns);
	bool required = by_name || on_output || opts->generator;
	enum clk clk = clk__from_clockid(record_opts->clockid);
	struct evsel *evsel, *first = evlist__first(evlist);
	struct clock_collector *collector;
	struct clock_recorder *recorder;
	u64 in_samples = 0, mask = opts->mask;
	bool by_term;
	int err;

	evlist__for_each_entry(evlist, evsel) {
		struct evsel_config_term *term = evsel__get_config_term(evsel, CLOCKS);

		in_samples |= term ? term->val.clocks : 0;
	}
	by_term = in_samples;
	if ((on_output || record_opts->use_clockid) && clk != CLK_NONE)
		in_samples |= CLK_BIT(CLK_PERF) | CLK_BIT(clk);

	if (opts->off) {
		if (by_term && !clock_host__sample_mask())
			pr_warning("This kernel lacks PERF_SAMPLE_CLOCKS: samples carry only their time.\n");
		return 0;
	}

	recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return required ? -ENOMEM : 0;

	recorder->writer = (struct clock_writer) {
		write, context, first->core.ids ? first->core.id[0] : 0,
	};
	recorder->asked = required || by_term;
	recorder->is_pipe = is_pipe;
	recorder->wait_for_end = is_pipe && record_opts->tail_synthesize;
	recorder->overwrite = record_opts->auxtrace_snapshot_mode ||
			      record_opts->auxtrace_sample_mode;
	evlist__for_each_entry(evlist, evsel)
		recorder->overwrite |= evsel->core.attr.write_backward;

	/* An auxiliary or a PTP clock is an addition to the system clocks. */
	if (!(mask & CLK_SYSTEM_MASK))
		mask |= CLK_SYSTEM_MASK;

	collector = &recorder->collector;
	collector->mask = mask | in_samples;
	if (collector->mask & CLK_AUX_MASK)
		collector->config.aux_mask = collector->mask & clock_host__aux_mask();
	/* Where samples cannot carry what was asked for, sync points have to do. */
	collector->config.follow = required || (by_term && !clock_host__sample_mask());
	collector->config.cautious = !recorder->asked && clock_host__is_filtered();
	collector->config.period_ns = opts->period_ns ?:
				      collector->config.follow ? ASKED_PERIOD_NS : SILENT_PERIOD_NS;
	collector->meta.wanted = (by_name ? mask : 0) | in_samples;
	collector->meta.output_clock = on_output ? clk + 1 : 0;
	collector->meta.start_raw_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	collector->meta.period_ns = collector->config.period_ns;
	collector->meta.sample_bit = __builtin_ctzll(PERF_SAMPLE_CLOCKS);
	collector->meta.attr_offset = offsetof(struct perf_event_attr, sample_clocks);

	/* Without targets, the points come from the collector's thread alone. */
	list_targets(recorder, record_opts, evlist);

	err = clock_collector__start(collector);
	if (err) {
		say_error(recorder, "Cannot read", err);
		clock_recorder__delete(recorder);
		return required ? err : 0;
	}

	if (!required && !has_descriptors_to_spare()) {
		say_error(recorder, "Not reading", -EMFILE);
		clock_recorder__delete(recorder);
		return 0;
	}

	if (opts->generator) {
		recorder->generator = clock_generator__open(opts->generator);
		if (!recorder->generator || read_generator(recorder)) {
			clock_recorder__delete(recorder);
			return -EINVAL;
		}
	}

	if (recorder->asked) {
		pthread_mutex_lock(&collector->lock);
		say_source(collector, in_samples);
		pthread_mutex_unlock(&collector->lock);
	}
	*result = recorder;
	return 0;
}

static int write_meta(struct clock_recorder *recorder, const struct clock_writer *writer)
{
	const struct clock_meta *meta = &recorder->collector.meta;
	char *text = NULL;
	size_t size = 0;
	FILE *fp = open_memstream(&text, &size);
	int err;

	if (!fp)
		return -ENOMEM;

	clock_meta__print_changes(meta, &recorder->written, fp);
	if (recorder->nr_zone_written != meta->zone.nr)
		clock_meta__print_zone(meta, fp);
	clock_meta__print_ntp(meta, recorder->nr_ntp_written, fp);
	clock_meta__print_pairs(meta, recorder->nr_pairs_written, fp);
	recorder->nr_pairs_written = meta->nr_pairs;
	recorder->nr_zone_written = meta->zone.nr;
	recorder->nr_ntp_written = meta->nr_ntp;

	err = fclose(fp) ? -ENOMEM : clock_format__write_text(writer, text, size);
	free(text);
	return err;
}

static int write_to_memory(void *fp, void *record, size_t size)
{
	return fwrite(record, size, 1, fp) == 1 ? 0 : -ENOMEM;
}

/* Write what is new. The output may block, and must not hold up the collector. */
static int write_news(struct clock_recorder *recorder)
{
	struct clock_collector *collector = &recorder->collector;
	char *records = NULL;
	size_t size = 0;
	struct clock_writer memory = {
		write_to_memory, open_memstream(&records, &size), recorder->writer.event_id,
	};
	int err = 0;

	/* Out of memory: the recording matters more than its sync points. */
	if (!memory.context)
		return 0;

	pthread_mutex_lock(&collector->lock);
	clock_format__write_model(&memory, collector->model);
	write_meta(recorder, &memory);
	pthread_mutex_unlock(&collector->lock);

	if (!fclose(memory.context) && size)
		err = recorder->writer.write(recorder->writer.context, records, size);
	free(records);
	recorder->written_at_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	return err;
}

/*
 * At the end of a round, the reader of a pipe hands out the samples of the round
 * before. Points that are later than those must be in the pipe by then. Taking
 * points can itself cause samples, so their rate is limited; until then the
 * round stays open.
 */
static int end_pipe_round(struct clock_recorder *recorder, bool got_data, bool may_write)
{
	recorder->round_is_owed |= got_data;
	if (!recorder->round_is_owed)
		return 0;

	if (recorder->round_is_covered && !may_write) {
		recorder->round_is_covered = false;
	} else if (may_write) {
		u64 nr_waiting = clock_collector__sample(&recorder->collector, false);

		if (write_news(recorder) < 0)
			return -1;
		/* The collector is late, and has answered no request of this round. */
		if (nr_waiting >= ++recorder->nr_round_requests)
			return 0;
		recorder->round_is_covered = !nr_waiting;
	} else {
		return 0;
	}

	recorder->round_is_owed = false;
	recorder->nr_round_requests = 0;
	return 1;
}

/* Unasked, we wake nobody for a write. A flight recorder writes only when it is told to. */
static bool writes_when_idle(const struct clock_recorder *recorder)
{
	return recorder->asked && !recorder->is_pipe && !recorder->overwrite;
}

/* A reader looks ahead in a file, so these writes matter only if we are killed. */
static int write_if_due(struct clock_recorder *recorder, s64 now_ns)
{
	return now_ns - recorder->written_at_ns >= FILE_INTERVAL_NS ? write_news(recorder) : 0;
}

int clock_recorder__end_round(struct clock_recorder *recorder, bool got_data)
{
	s64 now_ns;

	if (!recorder || recorder->wait_for_end)
		return got_data;

	now_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	recorder->passed_at_ns = now_ns;
	if (recorder->is_pipe)
		return end_pipe_round(recorder, got_data,
				      now_ns - recorder->written_at_ns >= PIPE_INTERVAL_NS);
	return got_data && write_if_due(recorder, now_ns) < 0 ? -1 : got_data;
}

int clock_recorder__keep_up(struct clock_recorder *recorder)
{
	s64 now_ns;

	if (!recorder)
		return 0;

	now_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	if (now_ns >= recorder->generator_due_ns)
		read_generator(recorder);
	if (recorder->collector.config.cautious && now_ns >= recorder->collector.due_ns)
		clock_collector__sample(&recorder->collector, false);
	return writes_when_idle(recorder) ? write_if_due(recorder, now_ns) : 0;
}

int clock_recorder__timeout_ms(const struct clock_recorder *recorder)
{
	s64 due_ns = INT64_MAX;

	if (!recorder)
		return -1;

	if (recorder->round_is_owed)
		due_ns = clock_host__now(CLOCK_MONOTONIC_RAW) + PIPE_INTERVAL_NS;
	else if (writes_when_idle(recorder))
		due_ns = recorder->written_at_ns + FILE_INTERVAL_NS;
	if (recorder->generator)
		due_ns = min(due_ns, recorder->generator_due_ns);
	if (recorder->collector.config.cautious)
		due_ns = min(due_ns, recorder->collector.due_ns);

	if (due_ns == INT64_MAX)
		return -1;
	return max_t(s64, due_ns - clock_host__now(CLOCK_MONOTONIC_RAW), 0) / NSEC_PER_MSEC + 1;
}

/* Have the next write repeat all that the samples of the next file can need. */
static void start_file(struct clock_recorder *recorder)
{
	struct clock_meta *meta = &recorder->collector.meta;
	s64 needed_ns = recorder->overwrite ? 0 : meta->start_raw_ns;
	size_t nr_ntp = 0, nr_pairs = 0;

	pthread_mutex_lock(&recorder->collector.lock);
	while (nr_ntp + 1 < meta->nr_ntp && meta->ntp[nr_ntp + 1].raw_ns <= needed_ns)
		nr_ntp++;
	while (nr_pairs + 1 < meta->nr_pairs && meta->pairs[nr_pairs + 1].time.value <= needed_ns)
		nr_pairs++;

	clock_format__start_file(recorder->collector.model, recorder->overwrite);
	memset(&recorder->written, 0, sizeof(recorder->written));
	recorder->nr_zone_written = 0;
	recorder->nr_ntp_written = nr_ntp;
	recorder->nr_pairs_written = nr_pairs;
	recorder->written_at_ns = 0;

	meta->complete = false;
	meta->start_raw_ns = recorder->passed_at_ns ?: meta->start_raw_ns;
	pthread_mutex_unlock(&recorder->collector.lock);
}

int clock_recorder__end_file(struct clock_recorder *recorder)
{
	struct clock_collector *collector;
	int err;

	if (!recorder)
		return 0;

	collector = &recorder->collector;
	read_generator(recorder);
	clock_collector__sample(collector, true);

	pthread_mutex_lock(&collector->lock);
	collector->meta.complete = true;
	if (collector->error)
		say_error(recorder, "Stopped reading", collector->error);
	if (recorder->asked && collector->meta.nr_lost_points > recorder->nr_lost_told)
		pr_warning("%lld sync points were lost or refused. Times near them have wider bounds, or are unknown.\n",
			   (long long)(collector->meta.nr_lost_points - recorder->nr_lost_told));
	recorder->nr_lost_told = collector->meta.nr_lost_points;
	pthread_mutex_unlock(&collector->lock);

	err = write_news(recorder);

	start_file(recorder);
	return err;
}

void clock_recorder__delete(struct clock_recorder *recorder)
{
	if (!recorder)
		return;

	clock_collector__exit(&recorder->collector);
	clock_generator__close(recorder->generator);
	free(recorder->targets);
	free(recorder);
}
