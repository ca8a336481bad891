/* The alerts of a frame, as JSON. */
#pragma once

#include "model/firing.h"
#include "output/json.h"

/* Writes the keys "fired" and "profiles" into an open object, each only if it has an item. */
void json_fired(struct json *json, const struct fired *fired);
