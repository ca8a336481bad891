#include "tui/history_file.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "output/new_file.h"
#include "store/compressor.h"
#include "store/recording.h"

struct history {
	const struct byte_store *store;
	struct extent extent;
};

/* The memory holds a recording's records already. Only their two ends are missing. */
static void write_history(FILE *file, const void *context)
{
	const struct history *history = context;
	const struct byte_store *store = history->store;
	const struct record_header *first = &history->extent.first, *last = &history->extent.last;
	struct record_header end = { RECORD_END, .number = last->number + 1,
				     .time_ns = last->time_ns + 1 };
	uint8_t header[RECORD_HEADER_SIZE];
	bytes signature = { 0 };

	/* It holds command lines. */
	fchmod(fileno(file), 0600);
	signature_put(&signature);
	record_write_header(header, &end);
	fwrite(signature.items, 1, signature.len, file);
	fwrite(store->memory + (first->offset - store->begin), 1,
	       (size_t)(record_end(last) - first->offset), file);
	fwrite(header, 1, sizeof(header), file);
	vec_free(&signature);
}

void history_save(struct byte_store *store, struct tui *tui)
{
	struct history history = { store, byte_store_extent(store) };
	uint64_t frames = history.extent.last.number + 1 - history.extent.first.number;
	struct error error;
	char *path = NULL;

	if (!compressor_has_zstd)
		error_set(&error, "Cannot save: " COMPRESSOR_MISSING ".");
	else
		path = new_file_save(&(struct new_file){ "ptop-history", "ptop", "the history",
							 write_history, &history },
				     &error);
	if (path)
		tui_say(tui, false, "Saved %" PRIu64 " frame%s for `ptop replay` as %s", frames,
			frames == 1 ? "" : "s", path);
	else
		tui_say(tui, true, "%s", error.text);
	free(path);
}
