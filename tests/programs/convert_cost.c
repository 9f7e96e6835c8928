// SPDX-License-Identifier: GPL-2.0
/*
 * convert_cost kernel|stock FROM TO SECONDS ordered|random
 *
 * Make a model of so many seconds of sync points, and convert the times of 4 kHz
 * samples with it. Print the nanoseconds for one conversion, those of a peer, and
 * the number of knots on the way to TO.
 *
 * "kernel" has our kernel's points, with a change of frequency each second.
 * "stock" has points from user space, which scatter so that few of them merge.
 * The peer in time order is perf's tsc_to_perf_time(), which has one line and no
 * bound. In random order it is bsearch() on the same knots.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sim.h"
#include "util/clocks/record/source.h"
#include "util/tsc.h"

#define PERIOD_NS	(10 * NSEC_PER_MSEC)
#define GAP_NS		(250 * NSEC_PER_USEC)
#define NR_QUESTIONS	200000
#define NR_ROUNDS	25
#define STOCK_ERROR_NS	400

static struct clock_model *model;
static struct sim sim;
static enum clk from, to;
static const struct clock_track *track;
static s64 questions[NR_QUESTIONS];

static void add(struct clock_sync *sync, bool stock, int reason, int causes)
{
	struct sync_point point = sim__read(&sim, reason, causes);

	if (stock) {
		point.oscillator_ppb = OSCILLATOR_WANDER_PPB;
		point.steering_ppb = 2 * STOCK_SLEW_PPB;
		for_each_clk(clk, CLK_SYSTEM_MASK & ~CLK_BIT(CLK_PERF)) {
			point.value[clk] += sim__random(&sim, STOCK_ERROR_NS);
			point.error_ns[clk] = STOCK_ERROR_NS;
		}
	}
	if (clock_sync__add(sync, &point))
		errx(1, "out of memory");
}

static void make_model(bool stock, long seconds)
{
	struct clock_sync *sync;

	model = clock_model__new();
	sync = clock_sync__new(model, CLK_BIT(from) | CLK_BIT(to));
	if (!sync)
		errx(1, "out of memory");

	for (long i = 0; i <= seconds * 100; i++) {
		add(sync, stock, PERF_CLOCKS_REASON_PERIODIC, 0);
		sim__run(&sim, PERIOD_NS, true);
		if (stock || i % 100)
			continue;

		add(sync, stock, PERF_CLOCKS_REASON_BEFORE, PERF_CLOCKS_CAUSE_FREQUENCY);
		sim__break(&sim, PERF_CLOCKS_CAUSE_FREQUENCY, sim__random(&sim, 20));
		sim__run(&sim, 1000, true);
		add(sync, stock, PERF_CLOCKS_REASON_AFTER, PERF_CLOCKS_CAUSE_FREQUENCY);
	}
}

/* Each of these returns how many answers it got. */
static int by_model(void)
{
	struct clock_answer answer;
	int nr = 0;

	for (int i = 0; i < NR_QUESTIONS; i++) {
		clock_model__convert(model, from, to, 0, (struct clock_time) { questions[i], 0 },
				     &answer);
		/* Let the compiler leave out nothing, and keep nothing for the next one. */
		asm volatile("" : : "r" (&answer) : "memory");
		nr += answer.nr;
	}
	return nr;
}

static int by_tsc(void)
{
	struct perf_tsc_conversion tc = { .time_shift = SIM_SHIFT, .time_mult = sim.perf.mult };
	int nr = 0;

	for (int i = 0; i < NR_QUESTIONS; i++)
		nr += !!tsc_to_perf_time(questions[i], &tc);
	return nr;
}

static int compare_with_span(const void *key, const void *knot)
{
	const struct clock_knot *b = knot;
	s64 at = *(const s64 *)key;

	return (at > b->at[AXIS_X]) - (at < b[-1].at[AXIS_X]);
}

static int by_bsearch(void)
{
	const struct clock_knot *knots = clock_track__knots(track);
	size_t nr_knots = clock_track__nr(track);
	int nr = 0;

	for (int i = 0; i < NR_QUESTIONS; i++)
		nr += !!bsearch(&questions[i], knots + 1, nr_knots - 1, sizeof(*knots),
				compare_with_span);
	return nr;
}

/* Lower @best_ns to the time that @ask takes for a question. */
static void time_it(int (*ask)(void), double *best_ns)
{
	struct timespec start, end;
	double ns;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	if (ask() != NR_QUESTIONS)
		errx(1, "not every question got one answer");
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);

	ns = ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / NR_QUESTIONS;
	if (ns < *best_ns)
		*best_ns = ns;
}

int main(int argc, char **argv)
{
	long seconds = argc == 6 ? atol(argv[4]) : 0;
	double ours_ns = 1e9, peer_ns = 1e9;
	s64 first_ns, length_ns;
	bool ordered;

	if (seconds <= 0)
		errx(2, "see the top of convert_cost.c for the usage");
	from = clk__from_name(argv[2], strlen(argv[2]));
	to = clk__from_name(argv[3], strlen(argv[3]));
	if (from == CLK_NONE || to == CLK_NONE)
		errx(2, "unknown clock");
	ordered = !strcmp(argv[5], "ordered");

	sim__init(&sim, 1, 1000);
	first_ns = sim__read(&sim, 0, 0).value[from] + PERIOD_NS;
	length_ns = seconds * NSEC_PER_SEC - 2 * PERIOD_NS;
	make_model(!strcmp(argv[1], "stock"), seconds);
	track = clock_model__find(model, CLK_PERF, to, -1);
	if (!track)
		errx(2, "TO must be a POSIX clock");

	for (s64 i = 0; i < NR_QUESTIONS; i++)
		questions[i] = first_ns + (ordered ? i * GAP_NS % length_ns :
						     (s64)sim__random(&sim, length_ns));

	for (int round = 0; round < NR_ROUNDS; round++) {
		time_it(by_model, &ours_ns);
		time_it(ordered ? by_tsc : by_bsearch, &peer_ns);
	}
	printf("%f %f %zu\n", ours_ns, peer_ns, clock_track__nr(track));
	return 0;
}
