/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * PERF_SAMPLE_CLOCKS: the system clocks in a perf sample.
 *
 * The kernel supports this if the directory
 *
 *	/sys/bus/event_source/devices/clock_sync/caps/
 *
 * exists. There, "sample_bit" is the number of the PERF_SAMPLE_CLOCKS bit and
 * "clocks" is the mask of the clocks that the kernel knows. Do not probe by
 * setting the bit.
 *
 * Set PERF_SAMPLE_CLOCKS in attr.sample_type and a mask of clocks in
 * attr.sample_clocks. Each sample then ends with:
 *
 *	u64	info;
 *	u64	sync;
 *	u64	value[number of bits in PERF_CLOCKS_MASK(info)];
 *
 * The values are in the order of their bits. They come from one reading of the
 * clocksource, and so does the sample's time.
 *
 * See Documentation/userspace-api/perf_clocks.rst.
 */
#ifndef _UAPI_LINUX_PERF_CLOCKS_H
#define _UAPI_LINUX_PERF_CLOCKS_H

#include <linux/types.h>

/*
 * Bit numbers in attr.sample_clocks. The POSIX clocks are in nanoseconds, as
 * clock_gettime() gives them in the time namespace of the event's opener.
 * Bits 8 to 15 are for the auxiliary clocks.
 */
enum perf_clock_id {
	PERF_CLOCK_PERF			= 0,	/* the default clock of perf */
	PERF_CLOCK_REALTIME		= 1,
	PERF_CLOCK_MONOTONIC		= 2,
	PERF_CLOCK_MONOTONIC_RAW	= 3,
	PERF_CLOCK_BOOTTIME		= 4,
	PERF_CLOCK_TAI			= 5,
	PERF_CLOCK_COUNTER		= 6,	/* the clocksource, in cycles */

	PERF_CLOCK_MAX,				/* non-ABI */
};

/*
 * The fields of "info" and "sync". They are parts of whole u64 words, so that a
 * sample changes byte order like any other.
 *
 * MASK		attr.sample_clocks
 * FLAGS	enum perf_clocks_flag
 * COUNTER	enum perf_clocks_counter: what the clocksource is
 * REASON	enum perf_clocks_reason: why the sample was taken
 * CAUSES	enum perf_clocks_cause, on the two sides of a break; else 0
 * DITHER	see below, in parts per billion
 * GENERATION	goes up by one at each break, and wraps
 * SKEW		The perf clock was read at most this many nanoseconds before
 *		the clocksource. 0: it was computed from the same reading.
 *		PERF_CLOCKS_SKEW_UNKNOWN: there is no bound.
 *
 * Within a generation, monotonic raw is a linear function of the counter, and
 * realtime, boottime and TAI are at fixed offsets from monotonic. The rate of
 * monotonic stays in a band that is DITHER wide. So, given samples a and b of
 * one generation with SKEW 0, a clock C at perf time t between them is
 *
 *	C(t) = a.C + (t - a.perf) * (b.C - a.C) / (b.perf - a.perf)
 *
 * with an error of at most 2 ns for monotonic raw. For the others add
 *
 *	DITHER / 10^9 * (t - a.perf) * (b.perf - t) / (b.perf - a.perf)
 *
 * If SKEW is not 0, the perf clock has a counter of its own. Unless a flag is
 * set, the sync points of one generation then fit, within their SKEW, a rate of
 * monotonic raw against the perf clock that stays in a band 50 ppm wide. One that
 * does not starts a new generation, with PERF_CLOCKS_CAUSE_SLIP.
 */
#define PERF_CLOCKS_FLAGS_SHIFT		16
#define PERF_CLOCKS_COUNTER_SHIFT	24
#define PERF_CLOCKS_REASON_SHIFT	32
#define PERF_CLOCKS_CAUSES_SHIFT	40
#define PERF_CLOCKS_DITHER_SHIFT	48
#define PERF_CLOCKS_SKEW_SHIFT		32

#define PERF_CLOCKS_MASK(info)		((info) & 0xffff)
#define PERF_CLOCKS_FLAGS(info)		(((info) >> PERF_CLOCKS_FLAGS_SHIFT) & 0xff)
#define PERF_CLOCKS_COUNTER(info)	(((info) >> PERF_CLOCKS_COUNTER_SHIFT) & 0xff)
#define PERF_CLOCKS_REASON(info)	(((info) >> PERF_CLOCKS_REASON_SHIFT) & 0xff)
#define PERF_CLOCKS_CAUSES(info)	(((info) >> PERF_CLOCKS_CAUSES_SHIFT) & 0xff)
#define PERF_CLOCKS_DITHER(info)	(((info) >> PERF_CLOCKS_DITHER_SHIFT) & 0xffff)
#define PERF_CLOCKS_GENERATION(sync)	((sync) & 0xffffffff)
#define PERF_CLOCKS_SKEW(sync)		((sync) >> PERF_CLOCKS_SKEW_SHIFT)

#define PERF_CLOCKS_SKEW_UNKNOWN	0xffffffffU

/*
 * SUSPENDED	Timekeeping is suspended. All values but the perf clock are
 *		those of the moment when it stopped.
 * UNAVAILABLE	The clocksource cannot be read from NMI. All values but the
 *		perf clock are 0.
 * UNSTABLE	The perf clock differs between CPUs and has no steady rate.
 * COARSE	The clocksource counts timer interrupts and can fall behind.
 * NO_COUNTER	The opener may not read this counter. Its value is 0.
 * OVERRUN	Breaks before this sync point are missing from the stream.
 * EARLIER	Hardware stamped the sample with the counter, and the values were
 *		computed later for that stamp. The perf clock and the counter are
 *		exact, and monotonic raw is within 1 ns. SKEW is no skew here: it
 *		is the most that the other clocks can be off. If it is
 *		PERF_CLOCKS_SKEW_UNKNOWN, the stamp was of no use: all values, and
 *		the time, are later than the sample by an unknown amount.
 * UNCONVERTED	Hardware stamped the sample, and the POSIX clocks of that moment
 *		are not known. They are 0, and the perf clock and the counter are
 *		exact. With use_clockid, the sample's time is an estimate.
 *		UNAVAILABLE is set too, so that one flag tells of all such zeroes.
 */
enum perf_clocks_flag {
	PERF_CLOCKS_FLAG_SUSPENDED	= 1U << 0,
	PERF_CLOCKS_FLAG_UNAVAILABLE	= 1U << 1,
	PERF_CLOCKS_FLAG_UNSTABLE	= 1U << 2,
	PERF_CLOCKS_FLAG_COARSE		= 1U << 3,
	PERF_CLOCKS_FLAG_NO_COUNTER	= 1U << 4,
	PERF_CLOCKS_FLAG_OVERRUN	= 1U << 5,
	PERF_CLOCKS_FLAG_EARLIER	= 1U << 6,
	PERF_CLOCKS_FLAG_UNCONVERTED	= 1U << 7,
};

enum perf_clocks_counter {
	PERF_CLOCKS_COUNTER_OTHER	= 0,
	PERF_CLOCKS_COUNTER_X86_TSC	= 1,
	PERF_CLOCKS_COUNTER_KVM_CLOCK	= 2,
	PERF_CLOCKS_COUNTER_ARM_ARCH	= 3,
};

/*
 * All but SAMPLE come from the clock_sync PMU. BEFORE and AFTER are the two
 * sides of a break. They are written some time after the break, with the time
 * and the CPU of the break itself.
 */
enum perf_clocks_reason {
	PERF_CLOCKS_REASON_SAMPLE	= 0,
	PERF_CLOCKS_REASON_PERIODIC	= 1,
	PERF_CLOCKS_REASON_ENABLE	= 2,
	PERF_CLOCKS_REASON_DISABLE	= 3,	/* or a task exits */
	PERF_CLOCKS_REASON_REQUEST	= 4,	/* PERF_EVENT_IOC_CLOCK_SYNC */
	PERF_CLOCKS_REASON_SWITCH	= 5,	/* only if UNSTABLE */
	PERF_CLOCKS_REASON_BEFORE	= 6,
	PERF_CLOCKS_REASON_AFTER	= 7,
	PERF_CLOCKS_REASON_MARKER	= 8,	/* PERF_EVENT_IOC_MARKER */
	PERF_CLOCKS_REASON_AUX_BEFORE	= 9,	/* see PERF_CLOCK_AUX */
	PERF_CLOCKS_REASON_AUX_AFTER	= 10,
};

enum perf_clocks_cause {
	PERF_CLOCKS_CAUSE_STEP		= 1U << 0,	/* realtime was set */
	PERF_CLOCKS_CAUSE_LEAP		= 1U << 1,
	PERF_CLOCKS_CAUSE_TAI		= 1U << 2,	/* the TAI offset was set */
	PERF_CLOCKS_CAUSE_FREQUENCY	= 1U << 3,	/* also a slew's start and end */
	PERF_CLOCKS_CAUSE_SUSPEND	= 1U << 4,
	PERF_CLOCKS_CAUSE_CLOCKSOURCE	= 1U << 5,
	PERF_CLOCKS_CAUSE_PERF_CLOCK	= 1U << 6,	/* recalibrated, or now unstable */
	PERF_CLOCKS_CAUSE_SLIP		= 1U << 7,	/* it moved against the clocksource */
};

/*
 * Bit PERF_CLOCK_AUX + n of attr.sample_clocks is CLOCK_AUX + n. caps/clocks has
 * these bits if the kernel has auxiliary clocks. A clock need not be enabled
 * when the event is opened, and time namespaces do not apply to it.
 *
 * Each has its place in value[], like any other clock. It also has breaks of its
 * own, so one more word for each follows value[], in the order of their bits:
 *
 *	u64	aux[number of bits in PERF_CLOCKS_AUX_MASK(info)];
 *
 * STATE	enum perf_clocks_aux_state. The value is 0 unless this is VALID.
 * GENERATION	goes up by one at each break of this clock, and wraps
 * CAUSES	enum perf_clocks_cause, on the two sides of such a break; else 0
 * DITHER	the width of the band that its rate stays in, in parts per billion
 *
 * An auxiliary clock is tied to monotonic raw, whatever the generation in "sync"
 * does meanwhile. Given samples a and b in which it is VALID and of one
 * GENERATION, its value A at monotonic raw r between them is
 *
 *	A(r) = a.A + (r - a.raw) * (b.A - a.A) / (b.raw - a.raw)
 *
 * with an error of at most
 *
 *	4 ns + DITHER / 10^9 * (r - a.raw) * (b.raw - r) / (b.raw - a.raw)
 *
 * A clock_sync event that has the clock writes an AUX_BEFORE and an AUX_AFTER
 * point for each of its breaks. They are in order with all other points, and
 * CAUSES in their "info" is 0. Other events see nothing of such a break. If
 * GENERATION moves on without these points, they were lost.
 *
 * To enable or disable the clock is a break with the cause STEP. A suspend or a
 * new clocksource makes two breaks, to ADRIFT and back, which both have that
 * cause. A clock that loses its tie to monotonic raw in another way is ADRIFT at
 * once, and the break that ends this has the cause SLIP.
 */
#define PERF_CLOCK_AUX			8
#define PERF_CLOCK_AUX_NR		8

#define PERF_CLOCKS_AUX_STATE_SHIFT	32

#define PERF_CLOCKS_AUX_MASK(info)	(((info) >> PERF_CLOCK_AUX) & 0xff)
#define PERF_CLOCKS_AUX_GENERATION(aux)	((aux) & 0xffffffff)
#define PERF_CLOCKS_AUX_STATE(aux)	(((aux) >> PERF_CLOCKS_AUX_STATE_SHIFT) & 0xff)
#define PERF_CLOCKS_AUX_CAUSES(aux)	PERF_CLOCKS_CAUSES(aux)
#define PERF_CLOCKS_AUX_DITHER(aux)	PERF_CLOCKS_DITHER(aux)

/*
 * ABSENT	This sample says nothing about the clock, and the whole word is 0.
 *		That is so on the two sides of any break but the clock's own, with
 *		the flags SUSPENDED and UNAVAILABLE, and if hardware stamped it.
 * VALID	The value is what clock_gettime() gives for the sample's reading.
 * OFF		The clock is disabled.
 * ADRIFT	The clock is enabled, but is not tied to monotonic raw: it has not
 *		yet caught up with a resume or with a new clocksource.
 */
enum perf_clocks_aux_state {
	PERF_CLOCKS_AUX_ABSENT		= 0,
	PERF_CLOCKS_AUX_VALID		= 1,
	PERF_CLOCKS_AUX_OFF		= 2,
	PERF_CLOCKS_AUX_ADRIFT		= 3,
};

/* attr.config of a clock_sync event: what it writes. */
enum perf_clock_sync_config {
	PERF_CLOCK_SYNC_POINTS		= 0,
	PERF_CLOCK_SYNC_MARKERS		= 1,	/* needs PERF_SAMPLE_RAW */
};

/* The kernel has markers if caps/marker_size exists, which holds this limit. */
#define PERF_MARKER_SIZE_MAX		252

/*
 * The argument of PERF_EVENT_IOC_MARKER. The sample has the IDs, the CPU and
 * the clocks of the caller, and "data", padded with zeroes, as its raw data.
 */
struct perf_event_marker {
	__u32	size;
	__u8	data[];
};

#endif /* _UAPI_LINUX_PERF_CLOCKS_H */
