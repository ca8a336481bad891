/* Growable arrays. A zeroed vector is empty; growing one moves its items. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t len, cap; \
	}

/* `array` is the address of the vector's pointer, whatever its type. */
static inline void *vec_grow(void *array, size_t *len, size_t *cap, size_t more, size_t size)
{
	char *items;

	memcpy(&items, array, sizeof(items));
	if (!items || *len + more > *cap) {
		*cap = 2 * *len + more;
		items = xreallocarray(items, *cap, size);
		memcpy(array, &items, sizeof(items));
	}
	*len += more;
	return memset(items + (*len - more) * size, 0, more * size);
}

/* Appends `more` zeroed items and gives the address of the first. */
#define vec_extend(vec, more)                                                              \
	((__typeof__((vec)->items))vec_grow(&(vec)->items, &(vec)->len, &(vec)->cap, more, \
					    sizeof(*(vec)->items)))

#define vec_push(vec) vec_extend(vec, 1)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->len = (vec)->cap = 0)

/* Empties the vector, and frees its memory if less than an eighth of it was in use. */
#define vec_reuse(vec) ((vec)->len < (vec)->cap / 8 ? (void)vec_free(vec) : (void)((vec)->len = 0))

#define vec_each(item, vec)                                  \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->len; item++)

#define vec_sort(vec, compare) \
	((vec)->len ? qsort((vec)->items, (vec)->len, sizeof(*(vec)->items), compare) : (void)0)

/* Evaluates to -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
