/* SPDX-License-Identifier: GPL-2.0 */
/* The PERF_SAMPLE_CLOCKS part of a sample, see <linux/perf_clocks.h>. */
#ifndef __LIBCLOCKS_PAYLOAD_H
#define __LIBCLOCKS_PAYLOAD_H

#include <stdio.h>
#include <clocks/clock.h>

struct sync_point;

/* The size of @payload in bytes. Here and below, NULL stands for one without clocks. */
size_t clock_payload__size(const __u64 *payload);
/* Write @payload to @out. Returns its size. */
size_t clock_payload__copy(__u64 *out, const __u64 *payload);

/*
 * @words, if all that is left of a sample, @size bytes, is a payload with
 * clocks of @mask. Else NULL: the sample bit meant something else to its writer.
 */
const __u64 *clock_payload__check(const __u64 *words, size_t size, u16 mask);

/* Its enum perf_clocks_flag. Takes NULL. */
static inline unsigned int clock_payload__flags(const __u64 *payload)
{
	unsigned int flags = payload ? PERF_CLOCKS_FLAGS(payload[0]) : 0;

	/* The kernel sets UNAVAILABLE along with UNCONVERTED, though the counter is valid. */
	return flags & PERF_CLOCKS_FLAG_UNCONVERTED ? flags & ~PERF_CLOCKS_FLAG_UNAVAILABLE : flags;
}

/* False if @payload is NULL or has no valid reading of @clk. */
bool clock_payload__get(const __u64 *payload, enum clk clk, s64 *value);
/* How far the kernel's value of @clk, here or as the sample's time, can be off. */
u64 clock_payload__bound(const __u64 *payload, enum clk clk);
/* Use @payload as a sync point. @point gets an empty mask if its values are of no use. */
void clock_payload__to_point(const __u64 *payload, int cpu, struct sync_point *point);
void clock_payload__dump(const __u64 *payload, FILE *fp);

const char *clock_counter__name(unsigned int counter);
/* The names of @causes, with '+' between them. */
const char *clock_causes__names(unsigned int causes, char *buf, size_t size);

#endif /* __LIBCLOCKS_PAYLOAD_H */
