#include "profile/runtime.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define FIRST_PYTHON_WITH_NAMES 12

enum runtime runtime_of_file(const char *path)
{
	static const struct {
		const char *pattern;
		enum runtime runtime;
	} files[] = {
		{ "python3.[0-9]*", RUNTIME_PYTHON },
		{ "libpython3.[0-9]*", RUNTIME_PYTHON },
		{ "node", RUNTIME_NODE },
		{ "nodejs", RUNTIME_NODE },
		{ "libnode.so*", RUNTIME_NODE },
		{ "libjvm.so", RUNTIME_JAVA },
		{ "libcoreclr.so", RUNTIME_DOTNET },
	};
	char name[64];

	text_copy(name, sizeof(name), basename(path));
	name[strcspn(name, " ")] = '\0'; /* before " (deleted)" */
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		if (!fnmatch(files[i].pattern, name, 0))
			return files[i].runtime;
	return RUNTIME_UNKNOWN;
}

static char *python_advice(pid_t pid, const char *path)
{
	long minor = strtol(strchr(basename(path), '.') + 1, NULL, 10);

	if (minor < FIRST_PYTHON_WITH_NAMES)
		return xasprintf("process %d is Python 3.%ld, which cannot name its functions "
				 "(with Python 3.12 or later, run `python3 -X perf`)",
				 pid, minor);
	return xasprintf("process %d is Python: to see its functions as callers, start it as "
			 "`python3.%ld -X perf` and profile with -g",
			 pid, minor);
}

char *runtime_advice(enum runtime runtime, pid_t pid, const char *path)
{
	switch (runtime) {
	case RUNTIME_PYTHON:
		return python_advice(pid, path);
	case RUNTIME_NODE:
		return xasprintf("process %d is Node: to name its functions, start it as "
				 "`node --perf-basic-prof --interpreted-frames-native-stack`",
				 pid);
	case RUNTIME_JAVA:
		return xasprintf("process %d is Java: to name its methods, run "
				 "`jcmd %d Compiler.perfmap`, or start it with "
				 "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; "
				 "callers need -XX:+PreserveFramePointer",
				 pid, pid);
	case RUNTIME_DOTNET:
		return xasprintf("process %d is .NET: to name its methods, start it with "
				 "DOTNET_PerfMapEnabled=1 in its environment",
				 pid);
	default:
		return NULL;
	}
}
