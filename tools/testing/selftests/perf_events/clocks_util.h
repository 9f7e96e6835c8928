/* SPDX-License-Identifier: GPL-2.0 */
/* Opening events with PERF_SAMPLE_CLOCKS, and reading their samples. */
#ifndef SELFTESTS_PERF_CLOCKS_UTIL_H
#define SELFTESTS_PERF_CLOCKS_UTIL_H

#include <sched.h>
#include <linux/perf_clocks.h>

#include "ring_util.h"

#define SYNC_PMU	"/sys/bus/event_source/devices/clock_sync/"
#define CLOCKSOURCE	"/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define WAKEALARM	"/sys/class/rtc/rtc0/wakealarm"
#define MASK_OF(name)	(1U << PERF_CLOCK_##name)
/* All but the counter, which can take privilege. */
#define TIME_CLOCKS	(MASK_OF(COUNTER) - 1)
#define NOBODY		65534

/* A sample that starts with PERF_SAMPLE_TID and PERF_SAMPLE_TIME. */
struct sample {
	uint32_t pid, tid;
	uint64_t time, info, sync;
	uint64_t value[PERF_CLOCK_MAX];
	uint64_t aux[PERF_CLOCK_AUX_NR], aux_word[PERF_CLOCK_AUX_NR];
	size_t size;
	/* Where it starts in the ring. */
	uint64_t offset;
};

/* What clock_gettime() gave, by enum perf_clock_id. */
struct readings {
	uint64_t value[PERF_CLOCK_MAX];
};

static inline bool have_clocks(void)
{
	return read_number(SYNC_PMU "caps/sample_bit") == __builtin_ctzll(PERF_SAMPLE_CLOCKS);
}

static inline void spin_ms(int ms)
{
	uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		;
}

static inline struct readings read_clocks(void)
{
	return (struct readings) { {
		[PERF_CLOCK_REALTIME]		= now_ns(CLOCK_REALTIME),
		[PERF_CLOCK_MONOTONIC]		= now_ns(CLOCK_MONOTONIC),
		[PERF_CLOCK_MONOTONIC_RAW]	= now_ns(CLOCK_MONOTONIC_RAW),
		[PERF_CLOCK_BOOTTIME]		= now_ns(CLOCK_BOOTTIME),
		[PERF_CLOCK_TAI]		= now_ns(CLOCK_TAI),
	} };
}

/* Is each POSIX clock that @sample has between @before and @after? */
static inline bool is_between(const struct sample *sample, const struct readings *before,
			      const struct readings *after)
{
	for (int id = PERF_CLOCK_REALTIME; id <= PERF_CLOCK_TAI; id++) {
		if (PERF_CLOCKS_MASK(sample->info) & 1U << id &&
		    (sample->value[id] < before->value[id] || sample->value[id] > after->value[id]))
			return false;
	}
	return true;
}

static inline void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static inline struct perf_event_attr clocks_attr(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= type,
		.config		= config,
		.sample_period	= period,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CLOCKS,
		.sample_clocks	= TIME_CLOCKS,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
}

static inline struct perf_event_attr fault_attr(void)
{
	return clocks_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
}

/* Read the auxiliary clocks of @mask, which start at @at. */
static inline void read_aux(const struct ring *ring, uint64_t at, unsigned int mask,
			    struct sample *sample)
{
	unsigned int aux_mask = PERF_CLOCKS_AUX_MASK(mask), nr = __builtin_popcount(aux_mask);

	for (int n = 0; n < PERF_CLOCK_AUX_NR; n++) {
		if (aux_mask & 1U << n) {
			sample->aux[n] = ring_word(ring, at);
			sample->aux_word[n] = ring_word(ring, at + 8 * nr);
			at += 8;
		}
	}
}

/* Take the next sample, whose event has the clocks of @mask. */
static inline bool ring_next(struct ring *ring, unsigned int mask, struct sample *sample)
{
	while (ring->page->data_tail != __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE)) {
		uint64_t start = ring->page->data_tail, word = ring_word(ring, start), at;
		struct perf_event_header header;

		memcpy(&header, &word, sizeof(header));
		at = start + header.size - 8 * (2 + __builtin_popcount(mask));
		at -= 8 * __builtin_popcount(PERF_CLOCKS_AUX_MASK(mask));
		*sample = (struct sample) { .size = header.size, .offset = start };

		if (header.type == PERF_RECORD_LOST)
			ring->nr_lost += ring_word(ring, start + 16);
		if (header.type == PERF_RECORD_SAMPLE) {
			word = ring_word(ring, start + 8);
			memcpy(&sample->pid, &word, sizeof(sample->pid));
			memcpy(&sample->tid, (char *)&word + 4, sizeof(sample->tid));
			sample->time = ring_word(ring, start + 16);
			sample->info = ring_word(ring, at);
			at += 8;
			sample->sync = ring_word(ring, at);
			for (int id = 0; id < PERF_CLOCK_MAX; id++) {
				at += mask & 1U << id ? 8 : 0;
				sample->value[id] = mask & 1U << id ? ring_word(ring, at) : 0;
			}
			read_aux(ring, at + 8, mask, sample);
		}

		__atomic_store_n(&ring->page->data_tail, start + header.size, __ATOMIC_RELEASE);
		if (header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

#endif /* SELFTESTS_PERF_CLOCKS_UTIL_H */
