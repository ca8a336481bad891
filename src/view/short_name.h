/* Shortens a function's name for a narrow place, so that what tells it apart stays in sight. */
#pragma once

#include "profile/result.h"

#define FUNCTION_NAME_SIZE 1024

/* The result may still be wider than `room`. */
void function_short_name(char text[FUNCTION_NAME_SIZE], const struct function *function, int room);
