/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_CLOCK_SNAPSHOT_H
#define _ASM_X86_CLOCK_SNAPSHOT_H

#include <linux/clocksource_ids.h>

#include <asm/tsc.h>

#define ARCH_SHARED_COUNTER_ID	CSID_X86_TSC

static __always_inline u64 arch_shared_counter_read(void)
{
	return rdtsc_ordered();
}

#endif /* _ASM_X86_CLOCK_SNAPSHOT_H */
