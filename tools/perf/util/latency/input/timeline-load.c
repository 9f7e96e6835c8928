// SPDX-License-Identifier: GPL-2.0
/* Context switches and wake-ups become timelines. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <clocks/array.h>

#include "perf.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/session.h"
#include "util/thread.h"
#include "util/clocks/recording.h"
#include "nspids.h"
#include "pass.h"
#include "timeline.h"

/* A wake-up this soon before a thread leaves its CPU is for the sleep that follows. */
#define EARLY_WAKE_NS	(20 * NSEC_PER_USEC)

struct loader {
	struct event_pass pass;
	struct timelines *timelines;
	/* By CPU: the times of its last record and of the one before. */
	struct { s64 last, previous; } *cpus;
	/* When the last CPU had its first record. */
	s64 all_begun;
};

static struct timeline *findnew(struct timelines *timelines, s32 pid, s32 tid)
{
	struct timeline *leader = NULL, *timeline = timelines__find(timelines, tid);

	if (timeline)
		return timeline;
	if (pid > 0 && pid != tid) {
		leader = findnew(timelines, pid, pid);
		if (!leader)
			return NULL;
	}

	timeline = calloc(1, sizeof(*timeline));
	if (!timeline || hashmap__add(&timelines->by_tid, tid, timeline)) {
		free(timeline);
		return NULL;
	}

	timeline->pid = pid;
	timeline->tid = tid;
	if (leader) {
		timeline->sibling = leader->sibling;
		leader->sibling = timeline;
	}
	return timeline;
}

static struct turn *last_turn(const struct timeline *timeline)
{
	return timeline->nr_turns ? &timeline->turns[timeline->nr_turns - 1] : NULL;
}

static int add_turn(struct timeline *timeline, s64 time, enum run_state state)
{
	struct turn *turns = array__grow(timeline->turns, timeline->nr_turns, sizeof(*turns));

	if (!turns)
		return -ENOMEM;

	timeline->turns = turns;
	if (timeline->nr_turns)
		time = max(time, last_turn(timeline)->time);
	turns[timeline->nr_turns++] = (struct turn) { time, state, NO_CPU };
	return 0;
}

static bool has_time(const struct perf_sample *sample)
{
	return !clock_time__is_special(sample->time) && sample->time <= CLOCK_TIME_MAX;
}

static void see_time(struct loader *loader, const struct perf_sample *sample)
{
	s64 time = sample->time;

	loader->timelines->last = max(loader->timelines->last, time);
	if (sample->cpu < MAX_NR_CPUS) {
		s64 previous = loader->cpus[sample->cpu].last;

		if (!previous)
			loader->all_begun = time;
		loader->cpus[sample->cpu].previous = previous;
		loader->cpus[sample->cpu].last = time;
	}
}

/* Note that the thread of @sample is on a CPU. Leaves *@timeline NULL for the idle task. */
static int see(struct loader *loader, const struct perf_sample *sample, struct timeline **timeline)
{
	s64 time = sample->time;

	*timeline = NULL;
	if (!has_time(sample))
		return 0;

	see_time(loader, sample);
	if ((s32)sample->tid <= 0)
		return 0;
	*timeline = findnew(loader->timelines, sample->pid, sample->tid);
	if (!*timeline)
		return -ENOMEM;

	loader->timelines->first = min(loader->timelines->first ?: time, time);
	(*timeline)->first_seen = (*timeline)->first_seen ?: time;
	(*timeline)->last_seen = max((*timeline)->last_seen, time);
	return 0;
}

static int switch_in(struct timeline *timeline, s64 time, u32 cpu)
{
	struct turn *last = last_turn(timeline);

	if (last && last->state == STATE_RUNNING)
		last->state = STATE_UNKNOWN;
	if (last && last->state == STATE_BLOCKED && timeline->early_wake &&
	    last->time - timeline->early_wake < EARLY_WAKE_NS)
		last->state = STATE_RUNNABLE;
	if (add_turn(timeline, time, STATE_RUNNING))
		return -ENOMEM;
	last_turn(timeline)->cpu = cpu;
	return 0;
}

static int switch_out(struct timeline *timeline, s64 time, bool preempted)
{
	struct turn *last = last_turn(timeline);

	/* It has been on its CPU since before the recording. */
	if (!last && add_turn(timeline, timeline->first_seen, STATE_RUNNING))
		return -ENOMEM;
	if (last && last->state != STATE_RUNNING)
		last->state = STATE_UNKNOWN;
	return add_turn(timeline, time, preempted ? STATE_RUNNABLE : STATE_BLOCKED);
}

static int process_switch(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	u16 misc = event->header.misc;
	struct timeline *timeline;
	int err = see(loader, sample, &timeline);

	if (!timeline)
		return err;
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return switch_in(timeline, sample->time, sample->cpu);
	return switch_out(timeline, sample->time, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

static int wake(struct timeline *timeline, s64 time)
{
	struct turn *last = timeline ? last_turn(timeline) : NULL;

	if (last && last->state == STATE_RUNNING)
		timeline->early_wake = time;
	return last && last->state == STATE_BLOCKED ? add_turn(timeline, time, STATE_RUNNABLE) : 0;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct evsel *evsel,
			  struct machine *machine __maybe_unused)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	struct timelines *timelines = loader->timelines;
	enum event_role role = event_role__of(evsel);
	struct timeline *timeline;
	int err;

	/* A waker may be from outside the recording, so it gets no timeline for that. */
	if (role == ROLE_WAKING && has_time(sample)) {
		see_time(loader, sample);
		return wake(timelines__find_traced(timelines, event_role__woken(evsel, sample)),
			    sample->time);
	}

	err = see(loader, sample, &timeline);
	if (role == ROLE_SWITCH && timeline && event_role__current(evsel, sample))
		return hashmap__set(&timelines->by_traced_tid, event_role__current(evsel, sample),
				    timeline, NULL, NULL);
	return err;
}

static int process_exit(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	struct timeline *timeline = timelines__find(loader->timelines, event->fork.tid);

	if (!timeline || !timeline->nr_turns || !has_time(sample))
		return 0;

	loader->timelines->last = max_t(s64, loader->timelines->last, sample->time);
	return add_turn(timeline, sample->time, STATE_UNKNOWN);
}

static int add_gap(struct timelines *timelines, s64 first, s64 last, u32 cpu)
{
	struct timeline_gap *gaps = array__grow(timelines->gaps, timelines->nr_gaps, sizeof(*gaps));
	size_t i = timelines->nr_gaps;

	if (!gaps)
		return -ENOMEM;
	timelines->gaps = gaps;
	gaps[timelines->nr_gaps++] = (struct timeline_gap) { first, last, first, cpu };
	while (i-- && gaps[i].earliest > first)
		gaps[i].earliest = first;
	return 0;
}

/*
 * The record that ends a loss can be stamped just before the report of that loss. So the
 * loss is only known to have begun after the last record but one of that CPU.
 */
static int process_lost(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct loader *loader = container_of(tool, struct loader, pass.tool);
	s64 first = sample->cpu < MAX_NR_CPUS ? loader->cpus[sample->cpu].previous : 0;

	if (!has_time(sample))
		return add_gap(loader->timelines, first, CLOCK_TIME_MAX, NO_CPU);
	return add_gap(loader->timelines, first, sample->time, first ? sample->cpu : NO_CPU);
}

/* The part of @turn that the gaps from @index on can hide other turns in. It may be empty. */
static struct timeline_gap hidden_part(const struct timelines *timelines, size_t index,
				       const struct turn *turn)
{
	s64 end = turn[1].time;
	struct timeline_gap part = { .first = end, .last = turn->time };

	for (; index < timelines->nr_gaps && timelines->gaps[index].earliest < end; index++) {
		const struct timeline_gap *gap = &timelines->gaps[index];

		if (gap->cpu == NO_CPU || gap->first >= end)
			continue;
		/* A thread that is on a CPU leaves it in that CPU's ring. */
		if (turn->cpu != NO_CPU && turn->cpu != gap->cpu)
			continue;
		part.first = min(part.first, max(gap->first, turn->time));
		part.last = min(gap->last, end);
	}
	return part;
}

/* From a loss on, a thread's state is unknown. Only a wake-up shows what it was after the loss. */
static int apply_gaps(const struct timelines *timelines, struct timeline *timeline)
{
	const struct timeline_gap *gaps = timelines->gaps;
	size_t nr_turns = timeline->nr_turns, index = 0;
	struct turn *turns = timeline->turns;
	int err = 0;

	timeline->turns = NULL;
	timeline->nr_turns = 0;
	for (const struct turn *turn = turns; !err && turn < turns + nr_turns; turn++) {
		struct timeline_gap part = { };

		while (index < timelines->nr_gaps &&
		       (gaps[index].cpu == NO_CPU || gaps[index].last <= turn->time))
			index++;
		/* That leaves out the last turn, which has no end. */
		if (turn->state != STATE_UNKNOWN)
			part = hidden_part(timelines, index, turn);

		if (part.first >= part.last || part.first > turn->time)
			err = add_turn(timeline, turn->time, turn->state);
		if (part.first >= part.last)
			continue;

		err = err ?: add_turn(timeline, part.first, STATE_UNKNOWN);
		if (turn->state == STATE_BLOCKED && turn[1].state == STATE_RUNNABLE)
			err = err ?: add_turn(timeline, part.last, STATE_BLOCKED);
	}
	free(turns);
	return err;
}

static int finish_timeline(struct loader *loader, struct timeline *timeline)
{
	struct machine *machine = &loader->pass.session->machines.host;
	struct thread *thread = machine__find_thread(machine, timeline->pid, timeline->tid);
	struct timelines *timelines = loader->timelines;

	if (thread && thread__comm_set(thread))
		scnprintf(timeline->comm, sizeof(timeline->comm), "%s", thread__comm_str(thread));
	thread__put(thread);

	if (timeline->nr_turns)
		return add_turn(timeline, timelines->last, STATE_UNKNOWN);
	if (!timelines->has_switches || !timeline->first_seen)
		return 0;

	/* It never left its CPU. */
	return add_turn(timeline, timeline->first_seen, STATE_RUNNING) ?:
	       add_turn(timeline, timeline->last_seen, STATE_UNKNOWN);
}

static int finish(struct loader *loader, const struct nspid *ids, size_t nr_ids)
{
	struct timelines *timelines = loader->timelines;
	struct hashmap *by_tid = &timelines->by_tid;
	struct hashmap_entry *entry;
	bool overwrites = false;
	struct evsel *evsel;
	size_t bucket;

	evlist__for_each_entry(loader->pass.session->evlist, evsel) {
		timelines->has_switches |= evsel->core.attr.context_switch;
		timelines->has_wakings |= event_role__of(evsel) == ROLE_WAKING;
		timelines->has_switch_samples |= event_role__of(evsel) == ROLE_SWITCH;
		timelines->has_cpu_samples |= event_role__of(evsel) == ROLE_CPU;
		overwrites |= evsel->core.attr.write_backward;
	}

	/* The ring of a busy CPU reaches less far back than that of an idle one. */
	if (overwrites && add_gap(timelines, 0, loader->all_begun, NO_CPU))
		return -ENOMEM;

	hashmap__for_each_entry(by_tid, entry, bucket) {
		if (finish_timeline(loader, entry->pvalue))
			return -ENOMEM;
		if (timelines->nr_gaps && apply_gaps(timelines, entry->pvalue))
			return -ENOMEM;
	}

	for (size_t i = 0; i < nr_ids; i++) {
		struct timeline *timeline = timelines__find(timelines, ids[i].tid);

		if (!timeline || timeline->pid_namespace)
			continue;
		timeline->pid_namespace = ids[i].inode ?: 1;
		if (hashmap__append(&timelines->by_inner_tid, ids[i].inner_tid, timeline))
			return -ENOMEM;
	}
	return 0;
}

static int run(struct loader *loader, const char *path, const struct nspid *ids, size_t nr_ids)
{
	struct perf_tool *tool = &loader->pass.tool;
	bool dumping = dump_trace;
	int err = event_pass__open(&loader->pass, path, /*force=*/true);

	if (err)
		return err;

	tool->sample		= process_sample;
	tool->context_switch	= process_switch;
	tool->exit		= process_exit;
	tool->lost		= process_lost;
	tool->no_warn		= true;

	loader->cpus = calloc(MAX_NR_CPUS, sizeof(*loader->cpus));
	if (!loader->cpus)
		return -ENOMEM;

	dump_trace = false;
	err = perf_session__process_events(loader->pass.session);
	dump_trace = dumping;
	return err ?: finish(loader, ids, nr_ids);
}

static int load(struct perf_session *session, bool always, struct timelines **result)
{
	struct loader loader = { };
	struct nspid *ids;
	ssize_t nr_ids = nspids__read(session, &ids);
	int err = -ENOMEM;

	*result = NULL;
	if (!nr_ids && !always)
		return 0;

	loader.timelines = nr_ids < 0 ? NULL : calloc(1, sizeof(*loader.timelines));
	if (loader.timelines) {
		id_map__init(&loader.timelines->by_tid);
		id_map__init(&loader.timelines->by_traced_tid);
		id_map__init(&loader.timelines->by_inner_tid);
		err = run(&loader, session->data->path, ids, nr_ids);
	}
	event_pass__close(&loader.pass);
	free(loader.cpus);
	free(ids);

	if (!err) {
		*result = loader.timelines;
		return 0;
	}
	pr_err("%s: cannot follow its threads: %s.\n", session->data->path,
	       err == -ENOMEM ? "out of memory" : "the file is damaged");
	timelines__delete(loader.timelines);
	return -1;
}

struct timelines *timelines__load(struct perf_session *session)
{
	struct timelines *timelines;

	load(session, /*always=*/true, &timelines);
	return timelines;
}

int timelines__load_for_ids(struct perf_session *session, struct timelines **timelines)
{
	return load(session, /*always=*/false, timelines);
}

void timelines__delete(struct timelines *timelines)
{
	struct hashmap_entry *entry;
	struct hashmap *by_tid;
	size_t bucket;

	if (!timelines)
		return;

	by_tid = &timelines->by_tid;
	hashmap__for_each_entry(by_tid, entry, bucket) {
		struct timeline *timeline = entry->pvalue;

		free(timeline->turns);
		free(timeline);
	}
	hashmap__clear(by_tid);
	hashmap__clear(&timelines->by_traced_tid);
	hashmap__clear(&timelines->by_inner_tid);
	free(timelines->gaps);
	free(timelines);
}
