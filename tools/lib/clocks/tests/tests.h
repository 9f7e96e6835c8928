/* SPDX-License-Identifier: GPL-2.0 */
/* The tests of libclocks. Each returns 0 if it passes. */
#ifndef __LIBCLOCKS_TESTS_H
#define __LIBCLOCKS_TESTS_H

#include <stdio.h>

#define CLOCKS_TESTS(X)								\
	X(bound_holds, "The bound holds between any two clocks")		\
	X(losses, "The bound holds when sync points are lost")			\
	X(slips, "The bound holds when two counters part unannounced")		\
	X(accuracy, "Accuracy and merging at the default period")		\
	X(order, "Order is kept, and a round trip returns")			\
	X(year, "Nothing overflows in a year")					\
	X(odd_times, "Times that happened twice or never")			\
	X(other_counters, "Other counters are not taken for the TSC")		\
	X(aux, "An auxiliary clock has its own breaks, and can be off")		\
	X(shortcuts, "The shortcuts give the same answers")			\
	X(two_ends, "Two unbracketed ends miss, and get no bound")		\
	X(pebs_run, "Sync points convert that run to 2 ns")			\
	X(breaks, "A break touches only the clocks that it moves")		\
	X(format, "Tracks are stored, and damage is noticed")			\
	X(merging, "Pairs on one line merge")					\
	X(knots, "A track goes back only at a step or a gap")

#define CLOCKS_TEST_DECLARE(name, text) int clocks_test__##name(void);
CLOCKS_TESTS(CLOCKS_TEST_DECLARE)

/* perf test has its own. */
#ifndef TEST_ASSERT_VAL
#define TEST_ASSERT_VAL(text, condition)						\
	do {										\
		if (!(condition)) {							\
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, text);	\
			return -1;							\
		}									\
	} while (0)
#endif

#endif /* __LIBCLOCKS_TESTS_H */
