/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_INPUT_PUSH_H
#define __PERF_LATENCY_INPUT_PUSH_H

#include <clocks/array.h>

/* Like array__push(), but @builder remembers a failure in its member has_failed. */
#define push(builder, array, nr) ({			\
	typeof(array) item__ = array__push(array, nr);	\
							\
	(builder)->has_failed |= !item__;		\
	item__;						\
})

#endif /* __PERF_LATENCY_INPUT_PUSH_H */
