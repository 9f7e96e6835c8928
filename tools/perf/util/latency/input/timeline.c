// SPDX-License-Identifier: GPL-2.0
/* Questions to the timelines. */
#include <linux/kernel.h>

#include "timeline.h"

/* How many turns to each side count as near. */
#define NEAR_TURNS	64

struct timeline *timelines__find(const struct timelines *timelines, s32 tid)
{
	struct timeline *timeline;

	return hashmap__find(&timelines->by_tid, tid, &timeline) ? timeline : NULL;
}

struct timeline *timelines__find_traced(const struct timelines *timelines, s32 traced_tid)
{
	struct timeline *timeline;

	return hashmap__find(&timelines->by_traced_tid, traced_tid, &timeline) ? timeline : NULL;
}

bool timelines__has_gap(const struct timelines *timelines, s64 first, s64 last)
{
	for (size_t i = 0; i < timelines->nr_gaps; i++) {
		if (timelines->gaps[i].first <= last && timelines->gaps[i].last >= first)
			return true;
	}
	return false;
}

size_t timeline__turns_before(const struct timeline *timeline, s64 time)
{
	size_t low = 0, high = timeline->nr_turns;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (timeline->turns[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t timeline__turn_after_switch(const struct timeline *timeline, s64 time)
{
	size_t index = timeline__turns_before(timeline, time);

	/* A thread's first turn starts at its first sample, which may be this one. */
	return index ?: timeline->nr_turns && timeline->turns[0].state == STATE_RUNNING;
}

/* The last turn is always STATE_UNKNOWN, and has no length. */
static s64 end_of(const struct timeline *timeline, size_t index)
{
	return timeline->turns[min(index + 1, timeline->nr_turns - 1)].time;
}

s64 timeline__overlap(const struct timeline *timeline, size_t index, s64 first, s64 last)
{
	first = max(first, timeline->turns[index].time);
	last = min(last, end_of(timeline, index));
	return first < last ? last - first : 0;
}

void timeline__split(const struct timeline *timeline, s64 first, s64 last, u64 ns[STATE_NR])
{
	size_t index = timeline__turns_before(timeline, first);
	s64 left_ns = last - first;

	for (index -= !!index; index < timeline->nr_turns; index++) {
		s64 overlap_ns = timeline__overlap(timeline, index, first, last);

		if (timeline->turns[index].time > last)
			break;
		ns[timeline->turns[index].state] += overlap_ns;
		left_ns -= overlap_ns;
	}
	ns[STATE_UNKNOWN] += left_ns;
}

static u64 distance_to(s64 first, s64 last, struct clock_time time)
{
	u64 distance = clock_distance(clamp(time.value, first, last), time.value);

	return distance > time.bound ? min(distance - time.bound, TIMELINE_FAR) : 0;
}

u64 timeline__distance(const struct timeline *timeline, enum run_state state,
		       struct clock_time time)
{
	size_t middle = timeline__turns_before(timeline, time.value);
	size_t end = min(middle + NEAR_TURNS, timeline->nr_turns);
	u64 nearest = TIMELINE_FAR;

	/* Without context switches, only samples show when it ran. */
	if (!timeline->nr_turns && timeline->first_seen && state == STATE_RUNNING)
		return distance_to(timeline->first_seen, timeline->last_seen, time);

	for (size_t i = middle - min_t(size_t, middle, NEAR_TURNS); i < end && nearest; i++) {
		if (timeline->turns[i].state == state)
			nearest = min(nearest, distance_to(timeline->turns[i].time,
							   end_of(timeline, i), time));
	}
	return nearest;
}

/* Narrow @shifts to those that put @time in turn @index, which must be on a CPU. */
static bool narrow(const struct timeline *timeline, size_t index, s64 time, s64 shifts[2])
{
	shifts[0] = max(shifts[0], timeline->turns[index].time - time);
	shifts[1] = min(shifts[1], end_of(timeline, index) - time);
	return timeline->turns[index].state == STATE_RUNNING && shifts[0] <= shifts[1];
}

s64 timeline__fit(const struct timeline *timeline, s64 first, s64 last, u64 bound)
{
	s64 limit = min_t(u64, bound, CLOCK_TIME_MAX / 4), best = INT64_MAX;
	size_t from[2] = {
		timeline__turns_before(timeline, first - limit),
		timeline__turns_before(timeline, last - limit),
	};
	size_t to[2] = {
		min(from[0] + NEAR_TURNS, timeline->nr_turns),
		min(from[1] + NEAR_TURNS, timeline->nr_turns),
	};

	for (size_t i = from[0] - !!from[0]; i < to[0]; i++) {
		for (size_t j = from[1] - !!from[1]; j < to[1]; j++) {
			s64 shifts[2] = { -limit, limit }, shift;

			if (!narrow(timeline, i, first, shifts) ||
			    !narrow(timeline, j, last, shifts))
				continue;
			shift = clamp((s64)0, shifts[0], shifts[1]);
			if (clock_distance(shift, 0) < clock_distance(best, 0))
				best = shift;
		}
	}
	return best == INT64_MAX ? 0 : best;
}

static u64 distance_from_cpu(const struct timeline *timeline, bool is_process,
			     struct clock_time time)
{
	u64 nearest = timeline__distance(timeline, STATE_RUNNING, time);

	is_process &= timeline->pid == timeline->tid;
	while (is_process && nearest && (timeline = timeline->sibling))
		nearest = min(nearest, timeline__distance(timeline, STATE_RUNNING, time));
	return nearest;
}

const struct timeline *timelines__identify(const struct timelines *timelines, s32 id,
					   bool is_process, struct clock_time time,
					   u64 *pid_namespace)
{
	const struct hashmap *inner = &timelines->by_inner_tid;
	const struct timeline *best = timelines__find(timelines, id);
	u64 best_distance, best_namespace = 0;
	struct hashmap_entry *entry;
	bool is_tie = false;

	if (!hashmap__size(inner))
		return best;

	best_distance = best ? distance_from_cpu(best, is_process, time) : UINT64_MAX;
	hashmap__for_each_key_entry(inner, entry, id) {
		const struct timeline *timeline = entry->pvalue;
		u64 distance = distance_from_cpu(timeline, is_process, time);

		if (distance > best_distance)
			continue;
		is_tie = distance == best_distance;
		if (is_tie && timeline->pid_namespace != *pid_namespace)
			continue;

		best = timeline;
		best_distance = distance;
		best_namespace = timeline->pid_namespace;
	}

	if (best && !is_tie)
		*pid_namespace = best_namespace;
	return best;
}
