/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Is one series of measurements higher than another?
 *
 * Spans that are close in time are alike, so they are not independent trials. A
 * run is cut into batches, and each batch is one measurement. What the batches
 * vary by, beyond the chance of which spans each got, is drift. Drift does not
 * average out: the next run may stay all along where this one went for a moment.
 */
#ifndef __PERF_LATENCY_ANALYSIS_STATS_H
#define __PERF_LATENCY_ANALYSIS_STATS_H

#include <stdbool.h>
#include <stddef.h>

#define SERIES_MAX	32

/* All zero is empty. @chance is the sum of the variances that the batches have by themselves. */
struct series {
	int nr;
	double value[SERIES_MAX];
	double chance;
};

/*
 * From one series to another: the mean of the first, the change, the variance of
 * that if batches were independent, and the variance of the drift of both.
 */
struct shift {
	double before, change;
	double variance, drift;
	int degrees;
};

/* Add the mean of a batch of @nr values, or that of its middle half. Spoils @values. */
void series__add(struct series *series, double *values, size_t nr, bool middle_half);
/* The mean of the middle half of its batches. */
double series__typical(const struct series *series);

/* Each needs two batches or more. With pairs, batch i of @a goes with batch i of @b. */
struct shift shift__of_runs(const struct series *a, const struct series *b);
struct shift shift__of_pairs(const struct series *a, const struct series *b);

/* The value that Student's t exceeds with probability @tail, which is below 1/2. */
double student__limit(double tail, int degrees);

#endif /* __PERF_LATENCY_ANALYSIS_STATS_H */
