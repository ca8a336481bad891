/* Saves the frames that are held in memory, such as rewind's history, as a recording. */
#pragma once

#include "store/byte_store.h"
#include "tui/tui.h"

/* Writes a new file in the current folder, and says on the screen where it is, or what failed. */
void history_save(struct byte_store *store, struct tui *tui);
