// SPDX-License-Identifier: GPL-2.0
/*
 * Sync points on a kernel without PERF_SAMPLE_CLOCKS, with no privilege.
 *
 * The kernel reports no breaks, so each point compares the offsets between the
 * clocks, the clocksource and the TSC conversion with those of the last. A
 * timerfd wakes us as soon as the clock is set.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/timerfd.h>
#include <sys/timex.h>
#include <api/fs/fs.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <clocks/wide.h>
#include <clocks/zone.h>

#include "host.h"
#include "probe.h"
#include "source.h"

#define CLOCKSOURCE_DIR		"/sys/devices/system/clocksource/clocksource0/"
/* The resolution of the ACPI PM timer, the slowest counter in common use. */
#define COARSEST_COUNTER_NS	280
/* An unstable perf clock is held to within a tick of mono, on each CPU. */
#define UNSTABLE_SPREAD_NS	(20 * NSEC_PER_MSEC)
#define MAX_TRIES		8

/* All that stays the same while there is no break. */
struct clock_state {
	s64 real_offset_ns;
	s64 tai_offset_s;
	char clocksource[32];
};

struct stock_source {
	struct clock_source source;
	struct clock_probe probe;
	int clocksource_fd;
	bool unstable, cautious;
	/* A break was seen before the timerfd reported it. */
	bool report_is_due;

	struct clock_state state;
	struct perf_tsc_conversion conversion;
	struct sync_point last;
};

static void read_state(const struct stock_source *stock, struct clock_state *state)
{
	s64 mono_ns;

	memset(state, 0, sizeof(*state));

	/* The coarse clocks stand still between ticks, so this is exact. */
	do {
		mono_ns = clock_host__now(CLOCK_MONOTONIC_COARSE);
		state->real_offset_ns = clock_host__now(CLOCK_REALTIME_COARSE) - mono_ns;
	} while (mono_ns != clock_host__now(CLOCK_MONOTONIC_COARSE));

	state->tai_offset_s = clock_host__now(CLOCK_TAI);
	state->tai_offset_s = div_floor(state->tai_offset_s - clock_host__now(CLOCK_REALTIME) +
					(s64)NSEC_PER_SEC / 2, NSEC_PER_SEC);

	if (lseek(stock->clocksource_fd, 0, SEEK_SET) ||
	    read(stock->clocksource_fd, state->clocksource, sizeof(state->clocksource) - 1) < 0)
		state->clocksource[0] = '\0';
}

/* How fast the clocks are steered beyond what adjtimex()'s freq and adjtime() can do. */
static u64 fast_slew_ppb(const struct stock_source *stock)
{
	s64 tick_us = USEC_PER_SEC / sysconf(_SC_CLK_TCK);
	struct timex timex = { };

	if (stock->cautious || adjtimex(&timex) < 0)
		return 0;

	/* The PLL works off at most a quarter of its offset in a second. */
	return clock_distance(timex.tick, tick_us) * (NSEC_PER_SEC / tick_us) +
	       clock_host__pll_offset_ns(&timex) / 4;
}

/* What @clockid showed at @raw_ns, a moment ago. */
static void read_at(clockid_t clockid, s64 raw_ns, u64 slew_ppb, s64 *value, u64 *error_ns)
{
	*error_ns = UINT64_MAX;
	for (int try = 0; try < 3; try++) {
		s64 first_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
		s64 now_ns = clock_host__now(clockid);
		s64 last_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
		u64 error = (last_ns - first_ns) / 2 + 2 +
			    mul_div_up(clock_distance(raw_ns, last_ns), slew_ppb, NSEC_PER_SEC,
				       UINT32_MAX);

		if (error < *error_ns) {
			*error_ns = error;
			*value = now_ns - (first_ns + (last_ns - first_ns) / 2 - raw_ns);
		}
	}
}

static void set_clock(struct sync_point *point, enum clk clk, s64 value, u64 error_ns)
{
	point->mask |= CLK_BIT(clk);
	point->value[clk] = value;
	point->error_ns[clk] = min_t(u64, error_ns, KNOT_ERROR_UNKNOWN);
}

static void describe_counter(const struct stock_source *stock, const struct clock_state *state,
			     const struct clock_probe_reading *reading, struct sync_point *point)
{
	bool tsc = !strcmp(state->clocksource, "tsc\n");

	point->resolution_ns = tsc || !strcmp(state->clocksource, "kvm-clock\n") ?
			       1 : COARSEST_COUNTER_NS;
	point->oscillator_ppb = tsc && reading->has_tsc ? 0 : OSCILLATOR_WANDER_PPB;

	if (tsc && reading->has_tsc) {
		point->counter = PERF_CLOCKS_COUNTER_X86_TSC;
		set_clock(point, CLK_COUNTER, reading->cycles, 1);
	}
	if (strstr(state->clocksource, "jiffies"))
		point->flags |= PERF_CLOCKS_FLAG_COARSE;
	if (stock->unstable)
		point->resolution_ns = UNSTABLE_SPREAD_NS;
}

/* The enum perf_clocks_counter of the clocksource, if this thread can read it; else 0. */
static u8 readable_counter(const struct stock_source *stock, const struct clock_state *state)
{
	u8 counter = !strcmp(state->clocksource, "tsc\n") ? PERF_CLOCKS_COUNTER_X86_TSC :
		     !strcmp(state->clocksource, "arch_sys_counter\n") ?
		     PERF_CLOCKS_COUNTER_ARM_ARCH : 0;

	return counter == clock_probe__counter(&stock->probe) ? counter : 0;
}

/* The raw clock is a linear function of its counter, so a pair on each side of @point will do. */
static void interpolate_counter(const struct clock_probe_pair pairs[2], struct sync_point *point)
{
	s64 since_ns = point->value[CLK_MONO_RAW] - pairs[0].raw_ns;
	s64 width_ns = pairs[1].raw_ns - pairs[0].raw_ns;
	u64 cycles = pairs[1].cycles - pairs[0].cycles;

	if (since_ns < 0 || since_ns > width_ns || cycles > CLOCK_TIME_MAX)
		return;

	set_clock(point, CLK_COUNTER,
		  pairs[0].cycles + mul_div_up(cycles, since_ns, width_ns, cycles),
		  point->error_ns[CLK_MONO_RAW] + max(pairs[0].error_ns, pairs[1].error_ns) +
		  point->resolution_ns);
}

/* Take a point during which @state did not change. */
static int take_point(struct stock_source *stock, struct clock_state *state,
		      struct clock_probe_reading *reading, struct sync_point *point)
{
	u64 slew_ppb = min_t(u64, STOCK_SLEW_PPB + fast_slew_ppb(stock),
			     KNOT_MAX_WANDER_PPB / 2);
	u64 mono_error_ns, boot_error_ns, error_ns;
	s64 mono_ns = 0, boot_ns = 0, real_ns;
	struct clock_state after = stock->state;
	struct clock_probe_pair pairs[2];
	int tries = 0;
	u8 counter;

	do {
		int err;

		*state = after;
		counter = readable_counter(stock, state);
		if (counter)
			clock_probe__read_counter(&pairs[0]);
		err = ++tries > MAX_TRIES ? -EAGAIN : clock_probe__read(&stock->probe, reading);
		if (err)
			return err;
		if (counter)
			clock_probe__read_counter(&pairs[1]);
		read_at(CLOCK_MONOTONIC, reading->raw_ns, slew_ppb, &mono_ns, &mono_error_ns);
		read_at(CLOCK_BOOTTIME, reading->raw_ns, slew_ppb, &boot_ns, &boot_error_ns);
		read_state(stock, &after);
	} while (memcmp(state, &after, sizeof(after)));

	*point = (struct sync_point) {
		.steering_ppb	= 2 * slew_ppb,
		.generation	= stock->last.generation,
		.cpu		= -1,
	};
	describe_counter(stock, state, reading, point);

	error_ns = reading->error_ns + point->resolution_ns;
	real_ns = mono_ns + state->real_offset_ns;
	set_clock(point, CLK_PERF, reading->perf_ns, 0);
	set_clock(point, CLK_MONO_RAW, reading->raw_ns, error_ns);
	set_clock(point, CLK_MONO, mono_ns, error_ns + mono_error_ns);
	set_clock(point, CLK_REALTIME, real_ns, error_ns + mono_error_ns);
	set_clock(point, CLK_TAI, real_ns + state->tai_offset_s * (s64)NSEC_PER_SEC,
		  error_ns + mono_error_ns);
	set_clock(point, CLK_BOOTTIME, boot_ns, error_ns + boot_error_ns);

	if (counter && !point->counter) {
		interpolate_counter(pairs, point);
		point->counter = point->mask & CLK_BIT(CLK_COUNTER) ? counter : 0;
	}
	return 0;
}

/* By how much more than their errors explain clock @a has gained on clock @b. */
static u64 gain_ns(const struct sync_point *old, const struct sync_point *new, enum clk a,
		   enum clk b)
{
	u64 gain = clock_distance(new->value[a] - old->value[a], new->value[b] - old->value[b]);
	u64 error = (u64)old->error_ns[a] + old->error_ns[b] + new->error_ns[a] + new->error_ns[b];

	return gain - min(gain, error);
}

static u8 find_causes(const struct stock_source *stock, const struct clock_state *state,
		      const struct clock_probe_reading *reading, const struct sync_point *point)
{
	s64 step_ns = state->real_offset_ns - stock->state.real_offset_ns;
	s64 tai_s = state->tai_offset_s - stock->state.tai_offset_s;
	u64 elapsed_ns = clock_distance(point->value[CLK_PERF], stock->last.value[CLK_PERF]);
	u8 causes = 0;

	if (gain_ns(&stock->last, point, CLK_BOOTTIME, CLK_MONO))
		return PERF_CLOCKS_CAUSE_SUSPEND;

	if (step_ns)
		causes |= step_ns == -tai_s * (s64)NSEC_PER_SEC ? PERF_CLOCKS_CAUSE_LEAP :
								  PERF_CLOCKS_CAUSE_STEP;
	else if (tai_s)
		causes |= PERF_CLOCKS_CAUSE_TAI;

	if (strcmp(state->clocksource, stock->state.clocksource))
		causes |= PERF_CLOCKS_CAUSE_CLOCKSOURCE;

	if (reading->conversion.time_zero != stock->conversion.time_zero ||
	    reading->conversion.time_mult != stock->conversion.time_mult)
		causes |= PERF_CLOCKS_CAUSE_PERF_CLOCK;
	/* No two oscillators differ by 1%. Readers find the smaller slips. */
	else if (!(point->flags & PERF_CLOCKS_FLAG_COARSE) &&
		 gain_ns(&stock->last, point, CLK_MONO_RAW, CLK_PERF) > elapsed_ns / 100)
		causes |= PERF_CLOCKS_CAUSE_SLIP;

	return causes;
}

static bool clock_was_set(struct stock_source *stock)
{
	u64 expirations;

	return read(stock->source.wake_fd, &expirations, sizeof(expirations)) < 0 &&
	       errno == ECANCELED;
}

/* Steering that came and went, or that adjtimex() did not show, shows in the average. */
static void allow_for_seen_slew(const struct stock_source *stock, struct sync_point *point)
{
	const struct sync_point *last = &stock->last;
	u64 elapsed_ns = clock_distance(point->value[CLK_MONO_RAW], last->value[CLK_MONO_RAW]) + 1;
	u64 slew_ns = gain_ns(last, point, CLK_MONO, CLK_MONO_RAW);

	if (mul_div_up(slew_ns, NSEC_PER_SEC, elapsed_ns, UINT32_MAX) >
	    max(point->steering_ppb, last->steering_ppb) / 2)
		point->steering_ppb = KNOT_MAX_WANDER_PPB;
	/* Without adjtimex(), this may be the start of a fast slew, all at the end of the span. */
	else if (stock->cautious)
		point->resolution_ns += slew_ns;
}

static int stock_source__sample(struct clock_source *source, struct clock_sync *sync,
				bool everywhere __maybe_unused)
{
	struct stock_source *stock = container_of(source, struct stock_source, source);
	bool reported = clock_was_set(stock), stepped;
	struct clock_probe_reading reading;
	struct clock_state state;
	struct sync_point point;
	int err = take_point(stock, &state, &reading, &point);

	if (err == -EAGAIN) {
		/* The clocks changed during every try. Count that as breaks that we missed. */
		stock->last.generation += 2;
		return 0;
	}
	if (err)
		return err;

	if (stock->last.mask) {
		stepped = state.real_offset_ns != stock->state.real_offset_ns;
		point.causes = find_causes(stock, &state, &reading, &point);
		point.generation += !!point.causes;
		allow_for_seen_slew(stock, &point);

		/* The clock was set, yet its offset is the same: two steps of unknown size. */
		if (reported && !stepped && !stock->report_is_due)
			point.generation += 2;
		stock->report_is_due = !reported && (stepped || stock->report_is_due);
	}

	stock->state = state;
	stock->conversion = reading.conversion;
	stock->last = point;
	source->counter = point.counter;
	return clock_sync__add(sync, &point);
}

static void stock_source__close(struct clock_source *source)
{
	struct stock_source *stock = container_of(source, struct stock_source, source);

	clock_probe__close(&stock->probe);
	if (stock->clocksource_fd >= 0)
		close(stock->clocksource_fd);
	if (source->wake_fd >= 0)
		close(source->wake_fd);
	free(stock);
}

/*
 * The perf clock is unstable on x86 if the TSC is, which is then withdrawn as a
 * clocksource, or if it runs on a kvm-clock that the host does not call stable.
 */
static bool perf_clock_is_unstable(struct stock_source *stock)
{
	struct clock_probe_reading reading;
	bool unstable;
	size_t size;
	char *list;
	FILE *maps;

	if (!CLOCK_HOST_IS_X86 || clock_probe__read(&stock->probe, &reading) || reading.has_tsc)
		return false;
	if (filename__read_str(CLOCKSOURCE_DIR "available_clocksource", &list, &size))
		return true;

	unstable = !strstr(list, "tsc");
	if (!unstable && strstr(list, "kvm-clock")) {
		maps = fopen("/proc/self/maps", "re");
		unstable = !maps || !clock_host__kvm_clock_is_stable(maps);
		if (maps)
			fclose(maps);
	}
	free(list);
	return unstable;
}

struct clock_source *clock_source__open_stock(const struct clock_source_config *config)
{
	struct stock_source *stock = calloc(1, sizeof(*stock));
	struct itimerspec never = { };
	int err;

	if (!stock)
		return ERR_PTR(-ENOMEM);

	stock->source = (struct clock_source) {
		.name		= "stock",
		.interval_ns	= config->period_ns,
		.wake_fd	= -1,
		.sample		= stock_source__sample,
		.close		= stock_source__close,
	};
	stock->cautious = config->cautious;
	/* Without the timerfd, a step is found at the next point. */
	if (!config->cautious) {
		stock->source.wake_fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
		timerfd_settime(stock->source.wake_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
				&never, NULL);
	}
	stock->clocksource_fd = open(CLOCKSOURCE_DIR "current_clocksource", O_RDONLY | O_CLOEXEC);

	err = clock_probe__open(&stock->probe, config->cautious);
	if (err) {
		stock_source__close(&stock->source);
		return ERR_PTR(err);
	}

	stock->unstable = perf_clock_is_unstable(stock);
	read_state(stock, &stock->state);
	return &stock->source;
}
