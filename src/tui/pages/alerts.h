/* How other pages open the profiles that alerts have taken. */
#pragma once

#include "tui/pages/page.h"

/* Opens the nearest such profile of a row, or of the machine if it is NULL; or says that there is
 * none. */
struct action kept_profile_action(const struct shared_state *shared, const struct row *row);
