/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LIBCLOCKS_ARRAY_H
#define __LIBCLOCKS_ARRAY_H

#include <stdlib.h>

/*
 * Return @array, which has @nr items of @size bytes and has only ever grown by
 * this call, with room for one more. NULL: out of memory, and @array stays.
 */
static inline void *array__grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : realloc(array, (nr ? 2 * nr : 1) * size);
}

#endif /* __LIBCLOCKS_ARRAY_H */
