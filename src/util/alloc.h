/* Allocation that aborts when memory runs out. Code that libptop links must not use it. */
#pragma once

#include <stddef.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes *slot a copy of text, which may be NULL. */
void replace_string(char **slot, const char *text);

/* Gives freed memory back to the kernel. Only glibc has to be asked. */
void alloc_trim(void);

/* Makes all threads share one heap. glibc would give each its own, and never trim their tops. */
void alloc_share_one_heap(void);
