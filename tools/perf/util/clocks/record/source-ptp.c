// SPDX-License-Identifier: GPL-2.0
/*
 * A track from mono_raw to a PTP hardware clock.
 *
 * Nothing reports when such a clock is set or steered. So each span's bound
 * includes how far its end is from where the rate before it pointed, which
 * covers one change of either kind in a period.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/ptp_clock.h>
#include <clocks/wide.h>

#include "host.h"
#include "source.h"

#define NR_READINGS	5
/* Tries for a method at the start, and failures in a row that leave a gap later on. */
#define MAX_FAILURES	3
/* A change of rate by more than this is taken for a step. */
#define STEP_PPB	1000000

/* The PTP clock showed @ptp_ns while the system clock was from @first_ns to @last_ns. */
struct ptp_reading {
	s64 ptp_ns, first_ns, last_ns;
};

struct ptp_method {
	const char *name;
	/* On CLOCK_REALTIME. Returns 0 or -1. */
	int (*read)(int fd, struct ptp_reading *reading);
};

/* In @raw_ns of mono_raw, the PTP clock gained @gain_ns on it. */
struct ptp_span {
	s64 raw_ns, gain_ns;
};

struct ptp_source {
	struct clock_source source;
	const struct ptp_method *method;
	enum clk clk;
	int fd;
	/* The last two spans predict the next. One would not do, since it may hold a step. */
	struct ptp_span spans[2];
	struct clock_knot last;
	int nr_failures;
};

static s64 ns_of(const struct ptp_clock_time *time)
{
	return (u64)time->sec * NSEC_PER_SEC + time->nsec;
}

static void keep_narrowest(struct ptp_reading *best, int index, const struct ptp_clock_time *three)
{
	struct ptp_reading reading = { ns_of(&three[1]), ns_of(&three[0]), ns_of(&three[2]) };

	if (!index || clock_distance(reading.first_ns, reading.last_ns) <
		      clock_distance(best->first_ns, best->last_ns))
		*best = reading;
}

static int read_precise(int fd, struct ptp_reading *reading)
{
	struct ptp_sys_offset_precise offset = { };

	if (ioctl(fd, PTP_SYS_OFFSET_PRECISE, &offset))
		return -1;

	reading->ptp_ns = ns_of(&offset.device);
	reading->first_ns = ns_of(&offset.sys_realtime);
	reading->last_ns = reading->first_ns;
	return 0;
}

static int read_extended(int fd, struct ptp_reading *reading)
{
	struct ptp_sys_offset_extended offset = { .n_samples = NR_READINGS };

	if (ioctl(fd, PTP_SYS_OFFSET_EXTENDED, &offset))
		return -1;

	for (int i = 0; i < NR_READINGS; i++)
		keep_narrowest(reading, i, offset.ts[i]);
	return 0;
}

static int read_plain(int fd, struct ptp_reading *reading)
{
	struct ptp_sys_offset offset = { .n_samples = NR_READINGS };

	if (ioctl(fd, PTP_SYS_OFFSET, &offset))
		return -1;

	for (int i = 0; i < NR_READINGS; i++)
		keep_narrowest(reading, i, &offset.ts[2 * i]);
	return 0;
}

static const struct ptp_method methods[] = {
	{ "PTP_SYS_OFFSET_PRECISE", read_precise },
	{ "PTP_SYS_OFFSET_EXTENDED", read_extended },
	{ "PTP_SYS_OFFSET", read_plain },
};

/* Widen the range from @low to @high to hold mono_raw less realtime. Returns mono_raw. */
static s64 cover_offset(s64 *low, s64 *high)
{
	s64 first_ns = clock_host__now(CLOCK_MONOTONIC_RAW);
	s64 real_ns = clock_host__now(CLOCK_REALTIME);
	s64 last_ns = clock_host__now(CLOCK_MONOTONIC_RAW);

	*low = min(*low, first_ns - real_ns);
	*high = max(*high, last_ns - real_ns);
	return last_ns;
}

static int read_knot(struct ptp_source *ptp, struct clock_knot *knot)
{
	s64 low = INT64_MAX, high = INT64_MIN;
	s64 start_ns = cover_offset(&low, &high), end_ns, first_ns, last_ns;
	struct ptp_reading reading;

	if (ptp->method->read(ptp->fd, &reading))
		return -errno;
	end_ns = cover_offset(&low, &high);

	/* Some drivers leave the system's stamps unfilled. Both must be from during the call. */
	first_ns = min(reading.first_ns, reading.last_ns);
	last_ns = max(reading.first_ns, reading.last_ns);
	if (first_ns < start_ns - high || last_ns > end_ns - low)
		return -ENODATA;

	/* If realtime was stepped just now, the system call is the narrower bracket. */
	first_ns = max(first_ns + low, start_ns);
	last_ns = min(last_ns + high, end_ns);

	*knot = (struct clock_knot) {
		.at		= { first_ns + (last_ns - first_ns) / 2, reading.ptp_ns },
		.error_ns	= min_t(u64, (last_ns - first_ns) / 2 + 2, KNOT_ERROR_UNKNOWN),
	};
	return clock_time__in_range(reading.ptp_ns) ? 0 : -ERANGE;
}

/* How far @span's gain is from what the rate of @before would give. */
static u64 surprise_ns(const struct ptp_span *span, const struct ptp_span *before)
{
	s64 expected_ns = mul_div_up(clock_distance(before->gain_ns, 0), span->raw_ns,
				     max_t(s64, before->raw_ns, 1), CLOCK_TIME_MAX);

	return clock_distance(span->gain_ns, before->gain_ns < 0 ? -expected_ns : expected_ns);
}

static void link_knot(struct ptp_source *ptp, struct clock_knot *knot)
{
	u64 noise_ns = 4 * (u64)max(knot->error_ns, ptp->last.error_ns), surprise;
	struct ptp_span span = { .raw_ns = knot->at[AXIS_X] - ptp->last.at[AXIS_X] };

	span.gain_ns = clamp(knot->at[AXIS_Y] - ptp->last.at[AXIS_Y], -CLOCK_TIME_MAX,
			     CLOCK_TIME_MAX) - span.raw_ns;
	surprise = min(surprise_ns(&span, &ptp->spans[0]), surprise_ns(&span, &ptp->spans[1]));
	ptp->spans[1] = ptp->spans[0];
	ptp->spans[0] = span;

	if (surprise > noise_ns + mul_div_up(span.raw_ns, STEP_PPB, NSEC_PER_SEC, UINT32_MAX / 2) ||
	    knot->at[AXIS_Y] < ptp->last.at[AXIS_Y]) {
		knot->link = LINK_STEP;
		knot->causes = PERF_CLOCKS_CAUSE_STEP;
		knot->wander_ppb = KNOT_MAX_WANDER_PPB / 2;
	} else {
		knot->link = LINK_LINE;
		knot->slack_ns = min_t(u64, surprise + noise_ns, UINT32_MAX);
		knot->wander_ppb = OSCILLATOR_WANDER_PPB;
	}
}

static int ptp_source__sample(struct clock_source *source, struct clock_sync *sync,
			      bool everywhere __maybe_unused)
{
	struct ptp_source *ptp = container_of(source, struct ptp_source, source);
	struct clock_track *track =
		clock_model__track(clock_sync__model(sync), CLK_MONO_RAW, ptp->clk, -1);
	struct clock_knot knot;

	if (!track)
		return -ENOMEM;

	/* A device that is being reset fails for a while, and then works again. */
	if (read_knot(ptp, &knot)) {
		source->nr_lost++;
		ptp->nr_failures++;
		return 0;
	}

	if (clock_track__nr(track) && ptp->nr_failures < MAX_FAILURES)
		link_knot(ptp, &knot);
	ptp->nr_failures = 0;
	ptp->last = knot;
	return clock_track__merge(track, &knot);
}

static void ptp_source__close(struct clock_source *source)
{
	struct ptp_source *ptp = container_of(source, struct ptp_source, source);

	if (ptp->fd >= 0)
		close(ptp->fd);
	free(ptp);
}

/* Settle on the best method that gives a sound reading. Returns 0 or -errno. */
static int choose_method(struct ptp_source *ptp)
{
	struct clock_knot knot;
	int err = -ENODATA;

	for (size_t try = 0; err && try < MAX_FAILURES * ARRAY_SIZE(methods); try++) {
		ptp->method = &methods[try / MAX_FAILURES];
		err = read_knot(ptp, &knot);
	}
	return err;
}

struct clock_source *clock_source__open_ptp(const struct clock_source_config *config, enum clk clk)
{
	struct ptp_source *ptp = calloc(1, sizeof(*ptp));
	char path[32];
	int err;

	if (!ptp)
		return ERR_PTR(-ENOMEM);

	snprintf(path, sizeof(path), "/dev/%s", clk__name(clk));
	ptp->fd = open(path, O_RDONLY | O_CLOEXEC);
	err = ptp->fd < 0 ? -errno : choose_method(ptp);
	if (err) {
		ptp_source__close(&ptp->source);
		return ERR_PTR(err);
	}

	ptp->clk = clk;
	ptp->source = (struct clock_source) {
		.name		= ptp->method->name,
		.interval_ns	= config->period_ns,
		.wake_fd	= -1,
		.sample		= ptp_source__sample,
		.close		= ptp_source__close,
	};
	return &ptp->source;
}
