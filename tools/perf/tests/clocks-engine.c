// SPDX-License-Identifier: GPL-2.0
/* The tests of libclocks, as cases of perf test. */
#include <linux/compiler.h>

#include "debug.h"
#include "tests.h"
#include "../../lib/clocks/tests/test-engine.c"

#define FUNCTION(id, text)	clocks_test__##id,
#define CASE(id, text)		{ .name = #id, .desc = text, .run_case = run_case },

static int run_case(struct test_suite *test __maybe_unused, int subtest)
{
	static int (* const functions[])(void) = { CLOCKS_TESTS(FUNCTION) };

	return functions[subtest]() ? TEST_FAIL : TEST_OK;
}

static struct test_case clocks_engine_tests[] = { CLOCKS_TESTS(CASE) { } };

struct test_suite suite__clocks_engine = {
	.desc = "Clock correlation",
	.test_cases = clocks_engine_tests,
};
