// SPDX-License-Identifier: GPL-2.0
/* A dlfilter that prints each sample's realtime and its bound, and drops the sample. */
#include <stdio.h>
#include <perf/perf_dlfilter.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	__u64 bound;
	__s64 value;

	if (!perf_dlfilter_fns.clock(ctx, "no-such-clock", &value, &bound) ||
	    perf_dlfilter_fns.clock(ctx, "realtime", &value, &bound))
		return -1;

	printf("%lld %llu\n", value, bound);
	return 1;
}
