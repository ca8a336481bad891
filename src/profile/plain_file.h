/* Opens files whose names another process chose. */
#pragma once

/* A descriptor or a negative errno. A device or a pipe is never opened. `flags` are added. */
int plain_file_open(int directory, const char *path, int flags);
