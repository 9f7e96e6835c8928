// SPDX-License-Identifier: GPL-2.0
/* The thread of each request, and how its time splits. */
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "study.h"
#include "util/latency/model/units.h"

/* A program reads the clock for the duration and for the stamp this close together. */
#define SLACK_NS	(50 * NSEC_PER_USEC)

static struct clock_time edge(const struct request *request, s64 time)
{
	return (struct clock_time) { time, clock_bound__add(request->event.span_bound, SLACK_NS) };
}

static bool runs_at(const struct timeline *thread, const struct request *request, s64 time)
{
	return !timeline__distance(thread, STATE_RUNNING, edge(request, time));
}

static u64 distance_of_ends(const struct timeline *thread, enum run_state state,
			    const struct log_event *event, u64 bound)
{
	return timeline__distance(thread, state, (struct clock_time) { event->start, bound }) +
	       timeline__distance(thread, state, (struct clock_time) { event->end, bound });
}

/*
 * The thread of a request reads the clock at both ends, so it is on a CPU at both.
 * Of several such, take the closest fit, then the one that waits nearest to the ends.
 */
static void infer_thread(const struct timelines *timelines, struct request *request)
{
	const struct hashmap *by_tid = &timelines->by_tid;
	const struct log_event *event = &request->event;
	struct hashmap_entry *entry;
	size_t bucket, nr_fitting = 0;
	u64 best_miss = UINT64_MAX, best_wait = UINT64_MAX;

	hashmap__for_each_entry(by_tid, entry, bucket) {
		struct timeline *thread = entry->pvalue;
		u64 miss, wait;

		if ((event->pid > 0 && thread->pid != event->pid) ||
		    (timelines->has_switches && !thread->nr_turns) ||
		    !runs_at(thread, request, event->start) ||
		    !runs_at(thread, request, event->end))
			continue;

		nr_fitting++;
		miss = distance_of_ends(thread, STATE_RUNNING, event, event->span_bound);
		wait = distance_of_ends(thread, STATE_BLOCKED, event, 0);
		if (miss < best_miss || (miss == best_miss && wait < best_wait)) {
			best_miss = miss;
			best_wait = wait;
			request->thread = thread;
		}
	}

	request->thread_is_inferred = true;
	if (nr_fitting != 1)
		request->notes |= BIT(nr_fitting ? NOTE_THREAD_GUESSED : NOTE_NO_THREAD);
}

/* Of the commands that a shell ran inside the span, the one that lived and ran the longest. */
static void find_command(const struct timelines *timelines, struct request *request)
{
	const struct hashmap *by_tid = &timelines->by_tid;
	const struct log_event *event = &request->event;
	struct hashmap_entry *entry;
	size_t bucket;
	u64 best_ns = 0;

	hashmap__for_each_entry(by_tid, entry, bucket) {
		struct timeline *thread = entry->pvalue;
		u64 ns[STATE_NR] = { [STATE_RUNNING] = thread->last_seen - thread->first_seen };

		if (thread->first_seen < event->start || thread->last_seen > event->end)
			continue;

		timeline__split(thread, event->start, event->end, ns);
		if (ns[STATE_RUNNING] > best_ns) {
			best_ns = ns[STATE_RUNNING];
			request->thread = thread;
		}
	}
	request->thread_is_inferred = true;
	request->notes |= BIT(NOTE_GLOBAL);
}

static void find_thread(const struct timelines *timelines, struct request *request)
{
	const struct log_event *event = &request->event;
	s32 id = event->tid > 0 ? event->tid : event->pid;
	struct timeline *named = id > 0 ? timelines__find(timelines, id) : NULL;

	if (event->is_global) {
		find_command(timelines, request);
	} else if (id > 0 && !named) {
		request->notes |= BIT(NOTE_NOT_RECORDED);
	} else if (!named || (event->tid <= 0 && named->sibling)) {
		infer_thread(timelines, request);
	} else {
		request->thread = named;
		if (named->nr_turns && event->time.value >= named->turns[0].time &&
		    event->time.value <= timelines->last &&
		    !runs_at(named, request, event->time.value))
			request->notes |= BIT(NOTE_OFF_CPU);
	}
}

static void split(const struct request *request, u64 ns[STATE_NR])
{
	if (request->thread)
		timeline__split(request->thread, request->event.start, request->event.end, ns);
	else
		ns[STATE_UNKNOWN] += request__duration_ns(request);
}

static void attach(struct request *request, struct request_profile *profile)
{
	request->profile = profile;
	split(request, profile->ns);
	if (request->thread) {
		request->next_on_thread = request->thread->priv;
		request->thread->priv = request;
	}
}

/*
 * An ordinary request is often shorter than its log's resolution. Left where the
 * stamp puts it, it would take in the idle time around it.
 */
static void fit_to_thread(struct request *request)
{
	struct log_event *event = &request->event;
	s64 shift = timeline__fit(request->thread, event->start, event->end, event->span_bound);

	event->start += shift;
	event->end += shift;
}

int study__find_threads(struct study *study)
{
	size_t nr_coarse = 0;

	for (size_t i = 0; i < study->nr_slow; i++) {
		struct request_profile *profile = calloc(1, sizeof(*profile));

		if (!profile) {
			pr_err("Out of memory. Try a smaller -n.\n");
			return -1;
		}
		stack_tally__init(&profile->running);
		stack_tally__init(&profile->blocked);
		find_thread(study->timelines, &study->slow[i]);
		attach(&study->slow[i], profile);
	}

	for (size_t i = 0; i < study->nr_ordinary; i++) {
		struct request *request = &study->ordinary[i];
		u64 ns[STATE_NR] = { };

		find_thread(study->timelines, request);
		if (!request->thread)
			continue;

		if (request->event.is_global) {
			request->event.start = request->thread->first_seen;
			request->event.end = request->thread->last_seen;
		} else {
			fit_to_thread(request);
		}
		split(request, ns);
		if (ns[STATE_UNKNOWN] ||
		    timelines__has_gap(study->timelines, request->event.start, request->event.end))
			continue;
		attach(request, &study->ordinary_profile);
		study->nr_profiled++;
		if (span_is_coarse(request__duration_ns(request), request->event.span_bound))
			nr_coarse++;
	}

	if (nr_coarse > study->nr_profiled / 2)
		study->notes |= BIT(NOTE_ORDINARY_COARSE);
	return 0;
}
