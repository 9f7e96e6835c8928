// SPDX-License-Identifier: GPL-2.0
/* The verdict on each request, and what limits it. */
#include <linux/bits.h>
#include <linux/kernel.h>

#include "study.h"
#include "util/latency/model/units.h"

#define FEW_SAMPLES	10

static const struct {
	const char *name, *text;
} notes[NOTE_NR] = {
	[NOTE_NO_SWITCHES] = {
		"no_switches",
		"The recording has no context switches, so time cannot be split. Record with 'perf clocks record'.",
	},
	[NOTE_NO_CPU_SAMPLES] = {
		"no_cpu_samples",
		"The recording has no cpu-clock or cycles samples. Record with 'perf clocks record'.",
	},
	[NOTE_NO_BLOCKED_STACKS] = {
		"no_blocked_stacks",
		"The recording has no stacks of waits. Run 'perf clocks record' as root, or with kernel.perf_event_paranoid at 1.",
	},
	[NOTE_NO_WAKERS] = {
		"no_wakers",
		"The recording has no wake-ups: wakers are unknown, and blocked time includes the wait for a CPU after one. Run 'perf clocks record' as root.",
	},
	[NOTE_NO_ORDINARY] = {
		"no_ordinary",
		"There are too few requests on known threads to say what is ordinary. Log the fast ones too.",
	},
	[NOTE_ORDINARY_COARSE] = {
		"ordinary_coarse",
		"Ordinary requests are too short for the log's digits, so their split is an estimate.",
	},
	[NOTE_NOT_RECORDED] = {
		"not_recorded",
		"Its thread is not in the recording. Record its process with -p, or all with -a.",
	},
	[NOTE_NO_THREAD] = {
		"no_thread",
		"The line names no thread, and none was on a CPU at both of its ends. Log the tid.",
	},
	[NOTE_GLOBAL] = {
		"global",
		"A span of 'perf clocks mark' has no thread. This is the main one of those that started and ended inside it, if any did.",
	},
	[NOTE_OTHER_NAME] = {
		"other_name",
		"The ordinary requests have another name, so it is not compared with them. Choose its own with --during.",
	},
	[NOTE_THREAD_GUESSED] = {
		"thread_guessed",
		"The line names no thread, and several were on a CPU at both of its ends; this one is a guess. Log the tid.",
	},
	[NOTE_OFF_CPU] = {
		"off_cpu",
		"Its thread was not on a CPU at the stamp. If it wrote the line itself, check --events-clock and --events-stamped.",
	},
	[NOTE_WAKER_UNSEEN] = {
		"waker_unseen",
		"Its wake-up is not in the recording, so blocked time may include a wait for a CPU. Record with -a.",
	},
	[NOTE_COARSE] = {
		"coarse",
		"The log is too coarse: its span may be off by over a tenth of its length. Log times and durations with more digits.",
	},
	[NOTE_FEW_SAMPLES] = {
		"few_samples",
		"There are too few samples to be sure of the function. Record with a higher -F.",
	},
	[NOTE_PARTLY_RECORDED] = {
		"partly_recorded",
		"Part of it is not in the recording. Start recording earlier, or stop later.",
	},
	[NOTE_LOST] = {
		"lost",
		"Records from that time were lost or overwritten. Record with a larger -m, or with --call-graph fp.",
	},
};

const char *study_note__name(enum study_note note)
{
	return notes[note].name;
}

const char *study_note__text(enum study_note note)
{
	return notes[note].text;
}

const char *run_state__name(enum run_state state)
{
	static const char * const names[STATE_NR] = {
		[STATE_RUNNING] = "running", [STATE_BLOCKED] = "blocked",
		[STATE_RUNNABLE] = "runnable", [STATE_UNKNOWN] = "unknown",
	};

	return names[state];
}

static enum run_state longest_state(const u64 ns[STATE_NR])
{
	enum run_state longest = STATE_UNKNOWN;

	for (enum run_state state = 0; state < STATE_UNKNOWN; state++) {
		if (ns[state] > ns[longest])
			longest = state;
	}
	return longest;
}

static u64 time_in(const struct request_profile *profile, bool blocked, const char *function)
{
	const struct stack_tally *running = &profile->running;

	if (blocked)
		return stack_tally__weight_in(&profile->blocked, function);
	if (!running->total_weight)
		return 0;
	return (double)profile->ns[STATE_RUNNING] * stack_tally__weight_in(running, function) /
	       running->total_weight;
}

static void name_function(const struct study *study, struct request *request,
			  const char *running_in, const char *blocked_in)
{
	struct request_profile *profile = request->profile;
	bool blocked = request->state == STATE_BLOCKED;

	/* A thread that is kept waiting for a CPU is in the function that it runs. */
	request->function = blocked ? blocked_in : running_in;
	if (!blocked && profile->running.total_nr < FEW_SAMPLES &&
	    study->timelines->has_cpu_samples && request->state == STATE_RUNNING)
		request->notes |= BIT(NOTE_FEW_SAMPLES);
	if (request->state == STATE_RUNNABLE && profile->running.total_nr < FEW_SAMPLES)
		request->function = NULL;
	if (!request->function)
		return;

	request->function_ns = time_in(profile, blocked, request->function);
	if (!blocked)
		request->function_samples = stack_tally__weight_in(&profile->running,
								   request->function);
	if (study->nr_profiled)
		request->ordinary_function_ns = time_in(&study->ordinary_profile, blocked,
							request->function) / study->nr_profiled;
}

static void judge(const struct study *study, struct request *request)
{
	const struct log_event *event = &request->event;
	struct request_profile *profile = request->profile;
	const char *running_in = stack_tally__sort(&profile->running);
	const char *blocked_in = stack_tally__sort(&profile->blocked);
	u64 duration_ns = request__duration_ns(request);

	if (span_is_coarse(duration_ns, event->span_bound))
		request->notes |= BIT(NOTE_COARSE);
	if (timelines__has_gap(study->timelines, event->start, event->end))
		request->notes |= BIT(NOTE_LOST);
	else if (request->thread && study->timelines->has_switches && !event->is_global &&
		 profile->ns[STATE_UNKNOWN] > event->span_bound)
		request->notes |= BIT(NOTE_PARTLY_RECORDED);

	if (study->timelines->has_wakings && profile->blocked.nr &&
	    profile->ns[STATE_BLOCKED] > duration_ns / 2 &&
	    !profile->blocked.counts[0]->waker.wait_ns)
		request->notes |= BIT(NOTE_WAKER_UNSEEN);

	/* Most of the span may then be that of other requests. */
	request->state = event->span_bound > duration_ns / 2 ? STATE_UNKNOWN :
							       longest_state(profile->ns);
	if (request->state != STATE_UNKNOWN)
		name_function(study, request, running_in, blocked_in);
}

void study__judge(struct study *study)
{
	const struct timelines *timelines = study->timelines;

	if (!timelines->has_cpu_samples)
		study->notes |= BIT(NOTE_NO_CPU_SAMPLES);
	if (!timelines->has_switches)
		study->notes |= BIT(NOTE_NO_SWITCHES);
	else
		study->notes |= (timelines->has_switch_samples ? 0 : BIT(NOTE_NO_BLOCKED_STACKS)) |
				(timelines->has_wakings ? 0 : BIT(NOTE_NO_WAKERS)) |
				(study->nr_profiled ? 0 : BIT(NOTE_NO_ORDINARY));

	for (size_t i = 0; i < study->nr_slow; i++)
		judge(study, &study->slow[i]);
}
