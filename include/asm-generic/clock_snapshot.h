/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_GENERIC_CLOCK_SNAPSHOT_H
#define _ASM_GENERIC_CLOCK_SNAPSHOT_H

#include <linux/clocksource_ids.h>
#include <linux/types.h>

/*
 * An architecture that has arch_local_clock_line() names the counter here, and
 * reads it as its clocksource does. Neither is used unless that returned true.
 */
#define ARCH_SHARED_COUNTER_ID	CSID_GENERIC

static __always_inline u64 arch_shared_counter_read(void)
{
	return 0;
}

#endif /* _ASM_GENERIC_CLOCK_SNAPSHOT_H */
