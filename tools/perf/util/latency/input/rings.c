// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <clocks/array.h>
#include <linux/kernel.h>

#include "rings.h"

/* A ring that reported a loss within its last few records may have stayed full. */
#define FEW_RECORDS	8

struct ring {
	/* The times of its last record and of the one before. */
	s64 last, previous;
	bool is_busy;
	/* It counts down the records after a loss. */
	u8 nr_until_sound;
	u64 nr_reported, nr_lost;
	/* Of the records that could have been overwritten: the first one, and the size of all. */
	s64 oldest;
	u64 size;
	struct gaps gaps;
};

/* The ring of NO_CPU stands for the records whose CPU is not known. */
struct rings {
	struct ring of[NO_CPU + 1];
	size_t largest_record;
	/* The latest record of a ring that overwrites. */
	s64 newest;
};

struct rings *rings__new(void)
{
	return calloc(1, sizeof(struct rings));
}

void rings__delete(struct rings *rings)
{
	for (size_t cpu = 0; rings && cpu <= NO_CPU; cpu++)
		free(rings->of[cpu].gaps.at);
	free(rings);
}

void rings__see(struct rings *rings, struct origin at, enum ring_load load)
{
	struct ring *ring = &rings->of[at.cpu];

	if (at.cpu == NO_CPU)
		return;

	ring->previous = ring->last;
	ring->last = at.time;
	ring->nr_until_sound -= !!ring->nr_until_sound;
	if (load != RING_AS_BEFORE)
		ring->is_busy = load == RING_BUSY;
}

s64 rings__last_time(const struct rings *rings, u16 cpu)
{
	return rings->of[cpu].last;
}

static int add_gap(struct gaps *gaps, struct gap gap)
{
	if (!array__push(gaps->at, gaps->nr))
		return -ENOMEM;
	gaps->at[gaps->nr - 1] = gap;
	return 0;
}

/*
 * The record that ends a loss can be stamped just before the report of that loss. So the loss
 * is only known to have begun after the last record but one of that CPU.
 */
int rings__lost(struct rings *rings, struct origin at, u64 nr_records)
{
	struct ring *ring = &rings->of[at.cpu];

	ring->nr_reported += nr_records;
	ring->nr_until_sound = FEW_RECORDS;
	return add_gap(&ring->gaps, (struct gap) {
		ring->previous, at.time ?: CLOCK_TIME_MAX, at.cpu, GAP_LOST,
	});
}

void rings__lost_in_all(struct rings *rings, u16 cpu, u64 nr_records)
{
	rings->of[cpu].nr_lost += nr_records;
}

void rings__overwritable(struct rings *rings, struct origin at, size_t size)
{
	struct ring *ring = &rings->of[at.cpu];

	ring->oldest = ring->oldest ?: at.time;
	ring->size += size;
	rings->largest_record = max(rings->largest_record, size);
	rings->newest = at.time;
}

/*
 * The kernel reports a loss with the next record that fits, and there may be none. The
 * recorder's totals show that. A ring that overwrites is never full.
 */
static int add_last_gap(struct ring *ring, u16 cpu, const struct model *model, bool any_is_full)
{
	bool may_be_full = (ring->nr_until_sound && cpu != NO_CPU) ||
			   (ring->is_busy && model->has_cpu_samples);
	bool is_full = !ring->size && (any_is_full || (cpu != NO_CPU &&
						       ring->nr_lost > ring->nr_reported));

	if (!is_full && !may_be_full)
		return 0;
	return add_gap(&ring->gaps, (struct gap) {
		ring->last, CLOCK_TIME_MAX, cpu, is_full ? GAP_LOST : GAP_NOT_TAKEN,
	});
}

/*
 * All rings have one size, and one that has wrapped is full to within a record. So a ring that
 * has under half as much as the fullest has lost nothing. Records that do not say which
 * ring they are from vouch for no time at all.
 */
static int add_overwritten(struct rings *rings, u16 cpu, u64 largest_ring)
{
	struct ring *ring = &rings->of[cpu];

	if (!ring->size || ring->size + 2 * rings->largest_record < largest_ring / 2)
		return 0;
	return add_gap(&ring->gaps, (struct gap) {
		0, cpu == NO_CPU ? rings->newest : ring->oldest, cpu, GAP_LOST,
	});
}

static void join(struct gaps *gaps)
{
	struct gap *last = gaps->at;

	if (!gaps->nr)
		return;

	qsort(gaps->at, gaps->nr, sizeof(*last), earliest_first);
	for (size_t i = 1; i < gaps->nr; i++) {
		if (gaps->at[i].start <= last->end)
			last->end = max(last->end, gaps->at[i].end);
		else
			*++last = gaps->at[i];
	}
	gaps->nr = last + 1 - gaps->at;
}

int rings__finish(struct rings *rings, struct model *model)
{
	u64 largest_ring = 0, nr_reported = 0;
	bool has_cpus = false, is_unplaced;

	for (size_t cpu = 0; cpu <= NO_CPU; cpu++) {
		largest_ring = max(largest_ring, rings->of[cpu].size);
		nr_reported += rings->of[cpu].nr_reported;
		has_cpus |= rings->of[cpu].last;
	}
	/* Totals that name no CPU can be those of any ring that has records. */
	is_unplaced = rings->of[NO_CPU].nr_lost > nr_reported;

	for (size_t cpu = 0; cpu <= NO_CPU; cpu++) {
		struct ring *ring = &rings->of[cpu];
		struct gaps *gaps = &ring->gaps;

		if (add_last_gap(ring, cpu, model,
				 is_unplaced && (cpu == NO_CPU ? !has_cpus : !!ring->last)) ||
		    add_overwritten(rings, cpu, largest_ring))
			return -ENOMEM;
		for (size_t i = 0; i < gaps->nr; i++) {
			if (add_gap(&model->gaps, gaps->at[i]) ||
			    (gaps->at[i].kind == GAP_LOST && add_gap(&model->losses, gaps->at[i])))
				return -ENOMEM;
		}
		join(gaps);
	}
	join(&model->gaps);
	join(&model->losses);
	return 0;
}

/* Widen @hidden over those of @gaps that meet the times from @start to @end. */
static void cover(const struct gaps *gaps, s64 start, s64 end, struct gap *hidden)
{
	const struct gap *first = gaps__find(gaps, start, end);

	if (first) {
		size_t nr = count_before(gaps->at, gaps->nr, sizeof(*first), end);

		hidden->start = min(hidden->start, first->start);
		hidden->end = max(hidden->end, gaps->at[nr - 1].end);
	}
}

bool rings__hide(const struct rings *rings, const struct model *model, u16 cpu, s64 *start,
		 s64 *end)
{
	struct gap hidden = { .start = INT64_MAX, .end = INT64_MIN };

	cover(cpu == NO_CPU ? &model->gaps : &rings->of[cpu].gaps, *start, *end, &hidden);
	cover(&rings->of[NO_CPU].gaps, *start, *end, &hidden);
	*start = max(*start, hidden.start);
	*end = min(*end, hidden.end);
	return *start < *end;
}
