/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __ASM_CLOCK_SNAPSHOT_H
#define __ASM_CLOCK_SNAPSHOT_H

#include <linux/clocksource_ids.h>

#include <clocksource/arm_arch_timer.h>

#define ARCH_SHARED_COUNTER_ID	CSID_ARM_ARCH_COUNTER

static __always_inline u64 arch_shared_counter_read(void)
{
	return arch_timer_read_counter();
}

#endif /* __ASM_CLOCK_SNAPSHOT_H */
