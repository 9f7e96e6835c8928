// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "stats.h"

#define BISECTIONS	50

static int lowest_first(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static double mean_of(const double *values, size_t nr)
{
	double sum = 0;

	for (size_t i = 0; i < nr; i++)
		sum += values[i];
	return sum / nr;
}

static double squares_of(const double *values, size_t nr)
{
	double mean = mean_of(values, nr), sum = 0;

	for (size_t i = 0; i < nr; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return sum;
}

void series__add(struct series *series, double *values, size_t nr, bool middle_half)
{
	size_t cut = middle_half ? (nr + 1) / 4 : 0, kept = nr - 2 * cut;

	if (cut)
		qsort(values, nr, sizeof(*values), lowest_first);
	series->value[series->nr++] = mean_of(values + cut, kept);

	/* Yuen's variance of a trimmed mean: what was cut counts as the nearest that was kept. */
	for (size_t i = 0; i < cut; i++) {
		values[i] = values[cut];
		values[nr - 1 - i] = values[nr - 1 - cut];
	}
	if (kept > 1)
		series->chance += squares_of(values, nr) / kept / (kept - 1);
}

double series__typical(const struct series *series)
{
	struct series copy = *series, result = { };

	series__add(&result, copy.value, copy.nr, /*middle_half=*/true);
	return result.value[0];
}

struct shift shift__of_runs(const struct series *a, const struct series *b)
{
	struct shift shift = { .before = mean_of(a->value, a->nr), .degrees = 1 };
	const struct series *both[] = { a, b };
	double spread = 0;

	shift.change = mean_of(b->value, b->nr) - shift.before;
	for (int i = 0; i < 2; i++) {
		int nr = both[i]->nr;
		double variance = squares_of(both[i]->value, nr) / (nr - 1);

		shift.variance += variance / nr;
		shift.drift += fmax(variance - both[i]->chance / nr, 0);
		spread += variance / nr * variance / nr / (nr - 1);
	}

	/* Welch and Satterthwaite. */
	if (spread > 0)
		shift.degrees = fmax(shift.variance * shift.variance / spread, 1);
	return shift;
}

struct shift shift__of_pairs(const struct series *a, const struct series *b)
{
	double changes[SERIES_MAX];

	for (int i = 0; i < a->nr; i++)
		changes[i] = b->value[i] - a->value[i];

	return (struct shift) {
		.before = mean_of(a->value, a->nr),
		.change = mean_of(changes, a->nr),
		.variance = squares_of(changes, a->nr) / (a->nr - 1) / a->nr,
		.degrees = a->nr - 1,
	};
}

/* The probability that |t| is below sqrt(@degrees) tan(@angle): a finite sum for whole degrees. */
static double student_within(double angle, int degrees)
{
	bool odd = degrees % 2;
	double sum = 0, term = odd ? cos(angle) : 1;

	for (int power = odd; power <= degrees - 2; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student__limit(double tail, int degrees)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (student_within(middle, degrees) < 1 - 2 * tail)
			low = middle;
		else
			high = middle;
	}
	return sqrt(degrees) * tan(low);
}
