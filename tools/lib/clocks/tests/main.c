// SPDX-License-Identifier: GPL-2.0
#include "tests.h"

#define RUN(name, text) { report(text, clocks_test__##name()); }

static int nr_failed;

static void report(const char *text, int err)
{
	printf("%s: %s\n", text, err ? "FAILED" : "Ok");
	nr_failed += !!err;
}

int main(void)
{
	CLOCKS_TESTS(RUN)
	return !!nr_failed;
}
