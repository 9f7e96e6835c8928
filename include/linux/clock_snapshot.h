/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All system clocks from one reading of the clocksource, from any context.
 */
#ifndef _LINUX_CLOCK_SNAPSHOT_H
#define _LINUX_CLOCK_SNAPSHOT_H

#include <linux/bits.h>
#include <linux/jump_label.h>
#include <linux/stddef.h>
#include <linux/types.h>

struct clocksource;
struct timekeeper;

/* Timekeeping is suspended: the POSIX clocks stand still. */
#define CLOCK_SNAPSHOT_SUSPENDED	BIT(0)
/* The clocksource cannot be read from NMI: only @local_ns is valid. */
#define CLOCK_SNAPSHOT_UNAVAILABLE	BIT(1)
/* local_clock() differs between CPUs and has no steady rate. */
#define CLOCK_SNAPSHOT_UNSTABLE		BIT(2)
/* The clocksource counts timer interrupts, so it can fall behind. */
#define CLOCK_SNAPSHOT_COARSE		BIT(3)
/* From clock_snapshot_at(): @skew_ns is the most that @mono_ns can be off. */
#define CLOCK_SNAPSHOT_EARLIER		BIT(6)
/* From clock_snapshot_at(): @mono_ns, @raw_ns and the offsets are estimates. */
#define CLOCK_SNAPSHOT_UNCONVERTED	BIT(7)

/**
 * struct clock_snapshot - the system clocks at one instant
 * @local_ns:	local_clock()
 * @mono_ns:	CLOCK_MONOTONIC, in the initial time namespace
 * @raw_ns:	CLOCK_MONOTONIC_RAW, in the initial time namespace
 * @cycles:	the clocksource reading that @mono_ns and @raw_ns come from
 * @offs_real:	CLOCK_REALTIME - CLOCK_MONOTONIC
 * @offs_boot:	CLOCK_BOOTTIME - CLOCK_MONOTONIC
 * @offs_tai:	CLOCK_TAI - CLOCK_MONOTONIC
 * @generation:	goes up by one at each break, see struct clock_break
 * @dither_ppb:	how far the rate of @mono_ns can vary within the generation
 * @flags:	CLOCK_SNAPSHOT_*
 * @cs_id:	the enum clocksource_ids of @cycles
 * @fixed:	the members that change only at a break
 * @skew_ns:	the most time that passed between @local_ns and @cycles; 0 if
 *		@local_ns was computed from @cycles
 */
struct clock_snapshot {
	u64	local_ns;
	u64	mono_ns;
	u64	raw_ns;
	u64	cycles;
	struct_group_tagged(clock_fixed, fixed,
		s64	offs_real;
		s64	offs_boot;
		s64	offs_tai;
		u32	generation;
		u16	dither_ppb;
		u8	flags;
		u8	cs_id;
	);
	u32	skew_ns;
};

#define CLOCK_BREAK_STEP		BIT(0)
#define CLOCK_BREAK_LEAP		BIT(1)
#define CLOCK_BREAK_TAI			BIT(2)
#define CLOCK_BREAK_FREQUENCY		BIT(3)
#define CLOCK_BREAK_SUSPEND		BIT(4)
#define CLOCK_BREAK_CLOCKSOURCE		BIT(5)
#define CLOCK_BREAK_LOCAL_CLOCK		BIT(6)
#define CLOCK_BREAK_SLIP		BIT(7)

/**
 * struct clock_break - the end of one generation and the start of the next
 * @before:	taken before the change became visible
 * @after:	taken after the change became visible
 * @cpu:	the CPU that noticed the break
 * @causes:	CLOCK_BREAK_*
 *
 * Within a generation each POSIX clock is a linear function of the clocksource,
 * give or take the dither. A break is an interval: a snapshot taken between
 * @before and @after can belong to either generation.
 *
 * CLOCK_BREAK_SLIP says that a stable local_clock() and the clocksource, which
 * are two counters, moved against each other. That is only seen afterwards, so
 * @before is then the last reading in which they still agreed.
 */
struct clock_break {
	struct clock_snapshot	before;
	struct clock_snapshot	after;
	unsigned int		cpu;
	unsigned int		causes;
};

/* local_clock() = base_ns + ((cycles - base_cycles) * mult >> shift), in 128 bits. */
struct local_clock_line {
	u64	base_cycles;
	u64	base_ns;
	u32	mult;
	u32	shift;
};

#ifdef CONFIG_PERF_EVENTS

DECLARE_STATIC_KEY_FALSE(clock_snapshot_used);

void clock_snapshot_get(void);
void clock_snapshot_put(void);
void clock_snapshot_take(struct clock_snapshot *snap);
void clock_snapshot_take_narrowest(struct clock_snapshot *snap);
void clock_snapshot_take_checked(struct clock_snapshot *snap);
bool clock_snapshot_at(struct clock_snapshot *snap, u64 cycles, u64 local_ns, unsigned int cs_id);
u32 clock_snapshot_generation(void);
bool clock_snapshot_find_break(u32 *generation, struct clock_break *brk);
void clock_snapshot_local_clock_begin(void);
void clock_snapshot_local_clock_end(void);
void clock_snapshot_suspend(void);
void __clock_snapshot_update(const struct timekeeper *tk);

/* If the stable local_clock() runs on the counter of @cs, fill in @line and return true. */
bool arch_local_clock_line(const struct clocksource *cs, struct local_clock_line *line);

/* Call with the core timekeeper's lock held, while all other readers of time wait. */
static inline void clock_snapshot_update(const struct timekeeper *tk)
{
	if (static_branch_unlikely(&clock_snapshot_used))
		__clock_snapshot_update(tk);
}

#else

static inline void clock_snapshot_update(const struct timekeeper *tk) { }
static inline void clock_snapshot_local_clock_begin(void) { }
static inline void clock_snapshot_local_clock_end(void) { }
static inline void clock_snapshot_suspend(void) { }

#endif /* CONFIG_PERF_EVENTS */

#endif /* _LINUX_CLOCK_SNAPSHOT_H */
