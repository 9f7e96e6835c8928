// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "../backport.h"
#include "../data.h"
#include "../debug.h"
#include "../evlist.h"
#include "../evsel.h"
#include "../sample.h"
#include "../session.h"
#include "../util.h"
#include "attr.h"
#include "recording.h"
#include "rewrite.h"

int clock_rewrite__create(struct clock_rewrite *rewrite, struct perf_data *output, bool itrace)
{
	struct stat st;
	int fd;

	rewrite->output = output;
	if (!(rewrite->view.name || rewrite->view.reference || itrace) ||
	    !strcmp(output->path, "-") ||
	    (!stat(output->path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)))
		return perf_data__open(output);

	if (asprintf(&rewrite->temp_path, "%s.XXXXXX", output->path) < 0)
		return -ENOMEM;
	fd = mkstemp(rewrite->temp_path);
	if (fd < 0)
		return -errno;
	close(fd);
	if (output->is_dir)
		unlink(rewrite->temp_path);

	rewrite->final_path = output->path;
	output->path = rewrite->temp_path;
	return perf_data__open(output);
}

int clock_rewrite__commit(struct clock_rewrite *rewrite, int err)
{
	const char *path = rewrite->final_path;
	char old[PATH_MAX];
	struct stat st;

	if (!path)
		return err;

	/* Keep the last file, as perf_data__open() does. */
	snprintf(old, sizeof(old), "%s.old", path);
	if (err || !rewrite->is_finished) {
		if (unlink(rewrite->temp_path))
			rm_rf(rewrite->temp_path);
	} else if ((!stat(path, &st) && st.st_size &&
		    (rm_rf_perf_data(old) || rename(path, old))) ||
		   rename(rewrite->temp_path, path)) {
		pr_err("Cannot replace %s: %m. The output is in %s.\n", path, rewrite->temp_path);
		err = -1;
	}
	free(rewrite->temp_path);
	return err;
}

/* A new file is private, but an empty one, or one that the shell made, has its own mode. */
static int keep_private(struct perf_data *input, struct perf_data *output)
{
	struct stat from, to;

	if (fstat(perf_data__fd(output), &to) || !S_ISREG(to.st_mode) || !(to.st_mode & 077) ||
	    (!fstat(perf_data__fd(input), &from) && from.st_mode & 0004) ||
	    !fchmod(perf_data__fd(output), to.st_mode & 0700))
		return 0;

	pr_err("%s is open to more users than the input, and that cannot be changed: %m\n",
	       output->path);
	return -1;
}

/* A small step back may not show in the knots, so any step counts. */
static bool may_go_back(struct clock_model *model, enum clk clk)
{
	clock_model__for_each_track(model, track) {
		for (size_t i = 0; i < clock_track__nr(track); i++) {
			if (clock_track__clock(track, AXIS_Y) == clk &&
			    clock_track__knots(track)[i].causes &
			    (PERF_CLOCKS_CAUSE_STEP | PERF_CLOCKS_CAUSE_LEAP |
			     PERF_CLOCKS_CAUSE_SLIP))
				return true;
		}
	}
	return clock_model__goes_back(model, clk);
}

int clock_rewrite__open(struct clock_rewrite *rewrite, struct perf_session *session,
			int (*write)(void *context, void *record, size_t size), void *context)
{
	bool has_trace = perf_header__has_feat(&session->header, HEADER_AUXTRACE);

	rewrite->writer = (struct clock_writer) { write, context, 0 };
	if ((rewrite->output && keep_private(session->data, rewrite->output)) ||
	    clock_view__open(&rewrite->view, session, NULL))
		return -1;
	if (!rewrite->view.name)
		return 0;

	/* Attributes and features pass through a pipe before any sync point. */
	if (perf_data__is_pipe(session->data)) {
		pr_err("--clock needs a file as input. Save the stream first: perf inject -i - -o FILE\n");
		return -1;
	}
	if (session->header.needs_swap) {
		pr_err("--clock cannot rewrite a file of another byte order. Use 'perf script --clock'.\n");
		return -1;
	}
	if (has_trace && !rewrite->decodes) {
		pr_err("--clock cannot rewrite the time stamps inside a hardware trace. Add --itrace, or use 'perf script --clock'.\n");
		return -1;
	}

	rewrite->goes_back = may_go_back(clock_recording__model(rewrite->view.recording),
					 rewrite->view.clk);
	rewrite->copy = malloc(PERF_SAMPLE_MAX_SIZE);
	return rewrite->copy ? 0 : -ENOMEM;
}

static void set_clock(const struct clock_rewrite *rewrite, struct perf_event_attr *attr)
{
	int clockid = clk__to_clockid(rewrite->view.clk);

	if (attr->use_clockid && attr->clockid == CLOCKID_PLACEHOLDER)
		return;

	/* A clock that has no clockid_t gets -1, or readers would take it for the perf clock. */
	attr->use_clockid = rewrite->view.clk != CLK_PERF;
	attr->clockid = attr->use_clockid ? clockid : 0;
}

/* Tell readers which clock the times are on now, and how well. */
static int write_bound(struct clock_rewrite *rewrite, u64 bound_ns)
{
	s64 rewritten = rewrite->view.name ? rewrite->view.clk + 1 : 0;
	char text[96];

	bound_ns = min_t(u64, bound_ns, CLOCK_TIME_MAX);
	if (rewrite->written_clock == rewritten && bound_ns <= (u64)rewrite->written_bound_ns)
		return 0;

	rewrite->written_clock = rewritten;
	rewrite->written_bound_ns = min_t(u64, bound_ns + bound_ns / 8, CLOCK_TIME_MAX);
	return clock_format__write_text(&rewrite->writer, text,
					scnprintf(text, sizeof(text),
						  "rewritten=%" PRId64
						  "\nrewritten_bound_ns=%" PRId64 "\n",
						  rewritten, rewrite->written_bound_ns));
}

int clock_rewrite__keep_bound(struct clock_rewrite *rewrite, const struct perf_sample *sample)
{
	if (!rewrite->decodes || sample->clocks)
		return 0;

	rewrite->time_bound = sample->time_bound;
	return rewrite->view.name ? 0 : write_bound(rewrite, sample->time_bound);
}

/* Side-band events of a whole CPU start when they are opened, before the first sync point. */
static bool precedes_sync_points(struct clock_recording *recording, u64 time)
{
	enum clk clk = clock_recording__time_clock(recording);
	s64 first_ns, last_ns;
	u64 first;

	return clock_model__extent(clock_recording__model(recording), clk, &first_ns, &last_ns) &&
	       clock_recording__to_sample_time(recording, clk, first_ns, &first) && time < first;
}

static int move_time(struct clock_rewrite *rewrite, const union perf_event *event,
		     const struct perf_sample *sample, __u64 *time)
{
	struct clock_view *view = &rewrite->view;
	struct clock_time moved;
	bool known;

	if (clock_time__is_special(*time))
		return 0;

	known = *time == sample->time ?
		clock_recording__sample(view->recording, sample, view->clk, &moved) :
		clock_recording__time(view->recording, *time, sample->cpu, view->clk, &moved);
	if (!known && event->header.type != PERF_RECORD_SAMPLE &&
	    precedes_sync_points(view->recording, *time)) {
		/* Give it the time 0, as perf does for the records that it synthesizes. */
		*time = 0;
		return 0;
	}
	if (!known || moved.value <= 0) {
		pr_err("The time %llu.%09llu is %s on %s, so the file cannot be rewritten. Use 'perf script --clock'.\n",
		       *time / NSEC_PER_SEC, *time % NSEC_PER_SEC,
		       known ? "negative" : "unknown", clk__name(view->clk));
		return -ERANGE;
	}

	view->worst_bound_ns = max(view->worst_bound_ns, moved.bound);
	*time = moved.value;
	return write_bound(rewrite, moved.bound);
}

/* Where @event has its sample time, or NULL. */
static __u64 *find_time(union perf_event *event, const struct perf_event_attr *attr)
{
	u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	u64 after = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
		    PERF_SAMPLE_IDENTIFIER;
	__u64 *end = (void *)event + event->header.size, *time;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return NULL;
	if (event->header.type == PERF_RECORD_SAMPLE)
		return event->sample.array + __builtin_popcountll(attr->sample_type & before);

	time = end - 1 - __builtin_popcountll(attr->sample_type & after);
	return attr->sample_id_all && time >= event->sample.array ? time : NULL;
}

static int move_record(struct clock_rewrite *rewrite, union perf_event *event)
{
	struct evsel *evsel = evlist__event2evsel(rewrite->view.session->evlist, event);
	struct perf_sample sample;
	__u64 *time;
	int err;

	if (!evsel)
		return 0;

	err = evsel__parse_sample(evsel, event, &sample);
	sample.time_bound = rewrite->time_bound;
	rewrite->time_bound = 0;
	time = find_time(event, &evsel->core.attr);
	if (!err && time)
		err = move_time(rewrite, event, &sample, time);

	/* These have a time of their own. */
	if (!err &&
	    (event->header.type == PERF_RECORD_FORK || event->header.type == PERF_RECORD_EXIT))
		err = move_time(rewrite, event, &sample, &event->fork.time);
	if (!err && (event->header.type == PERF_RECORD_THROTTLE ||
		     event->header.type == PERF_RECORD_UNTHROTTLE))
		err = move_time(rewrite, event, &sample, &event->throttle.time);

	if (!err && time && event->header.type == PERF_RECORD_SAMPLE) {
		rewrite->first_time = min(rewrite->first_time ?: UINT64_MAX, (u64)*time);
		rewrite->last_time = max_t(u64, rewrite->last_time, *time);
	}
	perf_sample__exit(&sample);
	return err;
}

/* A damaged trace can have any time, and that is no reason to give up on the file. */
static void move_error(struct clock_rewrite *rewrite, struct perf_record_auxtrace_error *error)
{
	struct clock_time moved;
	bool known = clock_recording__time(rewrite->view.recording, error->time, error->cpu,
					   rewrite->view.clk, &moved);

	error->time = known && moved.value > 0 ? moved.value : 0;
}

int clock_rewrite__write(struct clock_rewrite *rewrite, union perf_event *event)
{
	union perf_event *copy = rewrite->copy;
	int err = 0;

	memcpy(copy, event, event->header.size);

	switch (event->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		set_clock(rewrite, &copy->attr.attr);
		break;
	case PERF_RECORD_HEADER_FEATURE:
		if (event->feat.feat_id == HEADER_CLOCK_DATA ||
		    event->feat.feat_id == HEADER_SAMPLE_TIME)
			return 0;
		break;
	case PERF_RECORD_FINISHED_ROUND:
		/* A round promises that no earlier time follows, which a step back breaks. */
		if (rewrite->goes_back)
			return 0;
		break;
	case PERF_RECORD_EVENT_UPDATE:
		/* This may name the clock of an earlier rewrite, so name ours again after it. */
		if (event->event_update.type == PERF_EVENT_UPDATE__CLOCKS &&
		    clock_recording__meta(rewrite->view.recording)->rewritten)
			rewrite->written_clock = 0;
		break;
	case PERF_RECORD_AUXTRACE_ERROR:
		if (event->auxtrace_error.fmt)
			move_error(rewrite, &copy->auxtrace_error);
		break;
	case PERF_RECORD_TIME_CONV:
		/* Readers would take its formula for that of the samples' new clock. */
		if (rewrite->view.clk != CLK_PERF)
			return 0;
		break;
	default:
		if (event->header.type < PERF_RECORD_USER_TYPE_START)
			err = move_record(rewrite, copy);
	}

	return err ?: rewrite->writer.write(rewrite->writer.context, copy, copy->header.size);
}

/* In a file without sync points, nothing else says how good its reference point is. */
static void write_clock_data_bound(struct clock_rewrite *rewrite, u64 bound_ns)
{
	char text[64];

	if (!clock_recording__meta(rewrite->view.recording)->source[0])
		clock_format__write_text(&rewrite->writer, text,
					 scnprintf(text, sizeof(text),
						   "clock_data_bound_ns=%" PRIu64 "\n",
						   clamp(bound_ns, (u64)1, (u64)CLOCK_TIME_MAX)));
}

void clock_rewrite__finish(struct clock_rewrite *rewrite)
{
	struct perf_session *session = rewrite->view.session;
	struct clock_view *view = &rewrite->view;
	struct perf_env *env = &session->header.env;
	struct clock_answer answer;
	struct evsel *evsel;

	rewrite->is_finished = true;
	if (!view->name)
		return;

	write_bound(rewrite, view->worst_bound_ns);
	clock_recording__convert(view->recording, view->clk, CLK_REALTIME, -1,
				 (struct clock_time) { rewrite->first_time, 0 }, &answer);

	evlist__for_each_entry(session->evlist, evsel)
		set_clock(rewrite, &evsel->core.attr);
	evlist__set_first_sample_time(session->evlist, rewrite->first_time);
	evlist__set_last_sample_time(session->evlist, rewrite->last_time);

	perf_header__clear_feat(&session->header, HEADER_COMPRESSED);

	/* A new reference point, for the -F tod of other perfs. */
	perf_header__clear_feat(&session->header, HEADER_CLOCK_DATA);
	if (answer.nr && clk__to_clockid(view->clk) >= 0) {
		env->clock.clockid = clk__to_clockid(view->clk);
		env->clock.clockid_ns = rewrite->first_time;
		env->clock.tod_ns = answer.time[0].value;
		perf_header__set_feat(&session->header, HEADER_CLOCK_DATA);
		write_clock_data_bound(rewrite, answer.time[0].bound);
	}
}

void clock_rewrite__close(struct clock_rewrite *rewrite)
{
	clock_view__close(&rewrite->view);
	free(rewrite->copy);
}

static enum clk jitdump_clock(struct clock_recording *recording)
{
	return clock_recording__known(recording) & CLK_BIT(CLK_NS_MONO) ? CLK_NS_MONO : CLK_MONO;
}

bool clock_rewrite__takes_jitdump(struct perf_session *session)
{
	struct clock_recording *recording = perf_session__clocks(session);

	return recording && clock_recording__known(recording) & CLK_BIT(CLK_MONO);
}

u64 clock_rewrite__jitdump_time(struct perf_session *session, u64 mono_ns)
{
	struct clock_recording *recording = perf_session__clocks(session);
	s64 first_ns, last_ns, value;
	u64 time;

	if (!recording)
		return mono_ns;
	if (clock_recording__to_sample_time(recording, jitdump_clock(recording), mono_ns, &time))
		return time;

	/* Only the order matters: code from before the recording was there from its start. */
	value = mono_ns - clock_recording__meta(recording)->workload_mono_ns;
	if (!clock_model__extent(clock_recording__model(recording), CLK_MONO, &first_ns, &last_ns))
		return mono_ns;
	return value <= last_ns ? 1 : CLOCK_TIME_MAX;
}
