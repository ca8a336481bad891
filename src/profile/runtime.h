/* Recognises a language's runtime by the files that it maps, and says how to make it name its code.
 */
#pragma once

#include <sys/types.h>

enum runtime {
	RUNTIME_UNKNOWN,
	RUNTIME_PYTHON,
	RUNTIME_NODE,
	RUNTIME_JAVA,
	RUNTIME_DOTNET,
};

enum runtime runtime_of_file(const char *path);

/* A note to free, or NULL for an unknown runtime. `path` is that of a Python interpreter. */
char *runtime_advice(enum runtime runtime, pid_t pid, const char *path);
