/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The auxiliary clocks, from the same reading as a clock snapshot.
 */
#ifndef _LINUX_CLOCK_SNAPSHOT_AUX_H
#define _LINUX_CLOCK_SNAPSHOT_AUX_H

#include <linux/clock_snapshot.h>

#define CLOCK_AUX_NR		8

/* Nothing is known of the clock, and the whole reading is 0. */
#define CLOCK_AUX_ABSENT	0
#define CLOCK_AUX_VALID		1
#define CLOCK_AUX_OFF		2
/* The clock is enabled, but has lost its tie to CLOCK_MONOTONIC_RAW. */
#define CLOCK_AUX_ADRIFT	3

/**
 * struct clock_aux_reading - one auxiliary clock at the instant of a snapshot
 * @ns:		its time if @state is CLOCK_AUX_VALID, else 0
 * @generation:	goes up by one at each break of this clock
 * @dither_ppb:	how far its rate can vary within the generation
 * @state:	CLOCK_AUX_*
 * @causes:	CLOCK_BREAK_* on the two sides of a break, else 0
 *
 * The valid readings of one generation are a linear function of the raw_ns of
 * their snapshots, give or take the dither.
 */
struct clock_aux_reading {
	u64	ns;
	u32	generation;
	u16	dither_ppb;
	u8	state;
	u8	causes;
};

/**
 * struct clock_aux_set - some auxiliary clocks at the instant of a snapshot
 * @clock:	CLOCK_AUX + n is at n
 * @last_break:	clock_snapshot_last_aux_break() for these clocks, at that instant
 */
struct clock_aux_set {
	struct clock_aux_reading	clock[CLOCK_AUX_NR];
	u32				last_break;
};

struct clock_aux_side {
	struct clock_snapshot		snap;
	struct clock_aux_reading	aux;
};

/**
 * struct clock_aux_break - like struct clock_break, for one auxiliary clock
 * @before:	taken before the change became visible
 * @after:	taken after it; the other clocks have no break in between
 * @index:	the clock is CLOCK_AUX + @index
 * @cpu:	the CPU that noticed the break
 */
struct clock_aux_break {
	struct clock_aux_side	before;
	struct clock_aux_side	after;
	unsigned int		index;
	unsigned int		cpu;
};

#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_POSIX_AUX_CLOCKS)

void clock_snapshot_take_aux(void (*take)(struct clock_snapshot *snap), struct clock_snapshot *snap,
			     unsigned long mask, struct clock_aux_set *aux);
u32 clock_snapshot_last_aux_break(unsigned long mask);
bool clock_snapshot_next_aux_break(u32 *number, u32 last, unsigned long mask,
				   struct clock_aux_break *brk);

/* The rest is for the timekeeping code. */
void clock_snapshot_aux_start(void);
void clock_snapshot_aux_cut_loose(unsigned int cause);
void __clock_snapshot_aux_update(const struct timekeeper *tk);

/* Call with the lock of the auxiliary timekeeper @tk held, while its other readers wait. */
static inline void clock_snapshot_aux_update(const struct timekeeper *tk)
{
	if (static_branch_unlikely(&clock_snapshot_used))
		__clock_snapshot_aux_update(tk);
}

#else

static inline void clock_snapshot_take_aux(void (*take)(struct clock_snapshot *snap),
					   struct clock_snapshot *snap, unsigned long mask,
					   struct clock_aux_set *aux)
{
	take(snap);
	*aux = (struct clock_aux_set) { };
}

static inline bool clock_snapshot_next_aux_break(u32 *number, u32 last, unsigned long mask,
						 struct clock_aux_break *brk)
{
	return false;
}

static inline u32 clock_snapshot_last_aux_break(unsigned long mask) { return 0; }
static inline void clock_snapshot_aux_start(void) { }
static inline void clock_snapshot_aux_cut_loose(unsigned int cause) { }
static inline void clock_snapshot_aux_update(const struct timekeeper *tk) { }

#endif

#endif /* _LINUX_CLOCK_SNAPSHOT_AUX_H */
