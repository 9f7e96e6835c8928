/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __LIBCLOCKS_ARRAY_H
#define __LIBCLOCKS_ARRAY_H

#include <stdlib.h>
#include <string.h>

/*
 * Make room for one more item in @array, which holds @nr items of @size bytes.
 * The capacity follows from @nr, so all memory of @array must come from this
 * call. Returns the array, or NULL if out of memory; @array is then still valid.
 */
static inline void *array__grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : realloc(array, (nr ? 2 * nr : 1) * size);
}

/* Append a zeroed item to the variable @array, which has @nr items, and return it; or NULL. */
#define array__push(array, nr) ({						\
	typeof(array) grown__ = array__grow(array, nr, sizeof(*(array)));	\
										\
	if (grown__) {								\
		(array) = grown__;						\
		grown__ = memset(grown__ + (nr)++, 0, sizeof(*grown__));	\
	}									\
	grown__;								\
})

#endif /* __LIBCLOCKS_ARRAY_H */
