/* SPDX-License-Identifier: GPL-2.0 */
/* From the user registers and the copied stack of a sample of this machine to a call chain. */
#ifndef __PERF_LATENCY_RECORD_UNWINDER_H
#define __PERF_LATENCY_RECORD_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* The last entry of a chain that lacks its outer frames. No code can have this address. */
#define CHAIN_TRUNCATED	0xc07

struct code_maps;
struct perf_sample;

bool unwinder__knows_architecture(void);

/**
 * unwinder__walk - unwind the stack of a sample
 * @maps:	the code of its process at its time
 * @sample:	the sample
 * @chain:	gets the addresses, innermost first; a caller's lies inside its call instruction
 * @room:	how many fit there; at least 2
 * @goroutine:	gets a hash that tells goroutines apart if Go code was running, or else 0
 *
 * Where a file has no rule, and in JIT code, frame pointers are followed. A word of the stack
 * gets into @chain only if it points to executable memory, so @chain never holds data.
 * Unless the outermost frame is reached, the last entry is CHAIN_TRUNCATED.
 *
 * Return: the number of addresses.
 */
size_t unwinder__walk(struct code_maps *maps, const struct perf_sample *sample, u64 *chain,
		      size_t room, u32 *goroutine);

#endif /* __PERF_LATENCY_RECORD_UNWINDER_H */
