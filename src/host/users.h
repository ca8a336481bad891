/* User names, each looked up once. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The name, or the number where there is none. Valid until the program ends. */
const char *user_name(uid_t uid);

/* Takes a name or a number. */
bool user_find(const char *text, uid_t *uid);
