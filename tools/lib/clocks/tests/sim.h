/* SPDX-License-Identifier: GPL-2.0 */
/* A simulated machine that keeps time as the kernel does, from a seed. */
#ifndef __LIBCLOCKS_TESTS_SIM_H
#define __LIBCLOCKS_TESTS_SIM_H

#include <linux/time64.h>
#include <clocks/payload.h>
#include <clocks/sync.h>

#define SIM_SHIFT	24
#define SIM_TICK_NS	(4 * NSEC_PER_MSEC)

struct sim_line {
	s64 ns;
	u64 fraction;
	u32 mult;
};

struct sim {
	u64 random;
	u64 khz, cycles, next_tick;
	struct sim_line perf, raw, mono;
	s64 real_offset_ns, boot_offset_ns, tai_s;
	u32 generation;

	/* The tick adds one to @ntp_mult for @duty 256ths of the time. */
	u32 ntp_mult;
	int duty, owed;
	/* Instead, hold either value for long: the worst that the dither can do. */
	bool hostile;
};

static inline u64 sim__random(struct sim *sim, u64 limit)
{
	sim->random ^= sim->random << 13;
	sim->random ^= sim->random >> 7;
	sim->random ^= sim->random << 17;
	return sim->random % limit;
}

static inline void sim__init_at(struct sim *sim, u64 seed, u64 uptime_s, u64 khz)
{
	*sim = (struct sim) { .random = seed * 0x9e3779b97f4a7c15ULL + 1, .tai_s = 37 };

	sim->khz = khz ?: 1800000 + sim__random(sim, 1500000);
	sim->cycles = uptime_s * sim->khz * 1000;
	sim->next_tick = sim->cycles;
	sim->raw.mult = ((u64)NSEC_PER_MSEC << SIM_SHIFT) / sim->khz;
	sim->perf.mult = sim->raw.mult + 3;
	sim->ntp_mult = sim->raw.mult - 70;
	sim->mono.mult = sim->ntp_mult;
	sim->duty = sim__random(sim, 256);

	sim->perf.ns = uptime_s * NSEC_PER_SEC + 1;
	sim->raw.ns = sim->perf.ns + 2 * (s64)NSEC_PER_SEC;
	sim->mono.ns = sim->perf.ns + 5 * (s64)NSEC_PER_SEC;
	sim->boot_offset_ns = 11 * (s64)NSEC_PER_SEC;
	sim->real_offset_ns = 1767225600 * (s64)NSEC_PER_SEC;
	/* Close to where it wraps. */
	sim->generation = -3;
}

static inline void sim__init(struct sim *sim, u64 seed, u64 uptime_s)
{
	sim__init_at(sim, seed, uptime_s, 0);
}

static inline void sim_line__advance(struct sim_line *line, u64 cycles)
{
	line->fraction += cycles * line->mult;
	line->ns += line->fraction >> SIM_SHIFT;
	line->fraction &= (1 << SIM_SHIFT) - 1;
}

static inline void sim__tick(struct sim *sim)
{
	bool fast = sim->mono.mult != sim->ntp_mult;

	sim->owed += sim->duty - (fast ? 256 : 0);
	if (sim->hostile)
		fast ^= !sim__random(sim, 8);
	else
		fast = sim->owed > 0;
	sim->mono.mult = sim->ntp_mult + fast;
}

/* Let about @ns pass, up to a minute. Without @ticking the machine is idle. */
static inline void sim__run(struct sim *sim, u64 ns, bool ticking)
{
	u64 end = sim->cycles + ns * sim->khz / NSEC_PER_MSEC;

	while (sim->cycles < end) {
		u64 stop;

		if (sim->next_tick <= sim->cycles) {
			sim__tick(sim);
			sim->next_tick = sim->cycles + SIM_TICK_NS * sim->khz / NSEC_PER_MSEC;
		}
		stop = ticking && sim->next_tick < end ? sim->next_tick : end;
		sim_line__advance(&sim->perf, stop - sim->cycles);
		sim_line__advance(&sim->raw, stop - sim->cycles);
		sim_line__advance(&sim->mono, stop - sim->cycles);
		sim->cycles = stop;
	}
}

/* What the kernel would write now. */
static inline struct sync_point sim__read(const struct sim *sim, u64 reason, u64 causes)
{
	s64 real_ns = sim->mono.ns + sim->real_offset_ns;
	__u64 payload[] = {
		CLK_SYSTEM_MASK | PERF_CLOCKS_COUNTER_X86_TSC << PERF_CLOCKS_COUNTER_SHIFT |
			reason << PERF_CLOCKS_REASON_SHIFT | causes << PERF_CLOCKS_CAUSES_SHIFT |
			(u64)(NSEC_PER_SEC / sim->raw.mult + 1) << PERF_CLOCKS_DITHER_SHIFT,
		sim->generation,
		sim->perf.ns,
		real_ns,
		sim->mono.ns,
		sim->raw.ns,
		sim->mono.ns + sim->boot_offset_ns,
		real_ns + sim->tai_s * NSEC_PER_SEC,
		sim->cycles,
	};
	struct sync_point point;

	clock_payload__to_point(payload, 0, &point);
	return point;
}

/* @size is in nanoseconds, or for a change of frequency in ppm. */
static inline void sim__break(struct sim *sim, unsigned int cause, s64 size)
{
	sim->generation++;

	if (cause == PERF_CLOCKS_CAUSE_FREQUENCY) {
		sim->ntp_mult = sim->raw.mult + sim->raw.mult * size / 1000000;
		sim->mono.mult = sim->ntp_mult;
	} else if (cause == PERF_CLOCKS_CAUSE_LEAP) {
		sim->real_offset_ns -= NSEC_PER_SEC;
		sim->tai_s++;
	} else if (cause == PERF_CLOCKS_CAUSE_SUSPEND) {
		sim->real_offset_ns += size;
		sim->boot_offset_ns += size;
	} else {
		sim->real_offset_ns += size;
		sim->mono.fraction = 0;
	}
}

#endif /* __LIBCLOCKS_TESTS_SIM_H */
