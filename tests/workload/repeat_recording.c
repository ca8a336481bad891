/*
 * repeat-recording COPIES FOLDER <RECORDING: fills a folder with copies, each of which starts a
 * second after the last. Only times and numbers are rewritten, so a week takes seconds to make.
 */
#include <stdio.h>
#include <unistd.h>

#include "store/compressor.h"
#include "store/folder.h"
#include "store/recording.h"
#include "util/clock.h"

#define TAG_SUMMARY 7
#define TAG_TIME 1

/* A frame's summary is kept unpacked and without its time, and the rest of a record is packed. */
struct piece {
	struct record_header header;
	bytes summary, packed;
};

typedef VEC(struct piece) piece_list;

static struct compressor compressor;

static bool split_frame(struct piece *piece)
{
	bytes plain = { 0 };
	bool sound = compressor_unpack(&compressor, vec_extend(&plain, piece->header.plain_size),
				       piece->header.plain_size, span_of(&piece->packed));
	struct span rest = span_of(&plain);
	struct wire_field summary, time;

	sound = sound && take_field(&rest, TAG_SUMMARY, &summary) &&
		take_field(&summary.span, TAG_TIME, &time);
	if (sound) {
		put_bytes(&piece->summary, summary.span);
		piece->packed.len = 0;
		compressor_pack(&compressor, &piece->packed, rest);
		piece->header.plain_size = (uint32_t)rest.len;
	}
	vec_free(&plain);
	return sound;
}

static bool read_pieces(struct byte_store *store, piece_list *pieces)
{
	struct record_header record;

	for (uint64_t at = 0; byte_store_find_record(store, at, store->end, &record);
	     at = record_end(&record)) {
		struct piece *piece = vec_push(pieces);

		piece->header = record;
		if (!byte_store_read(store, record.offset + RECORD_HEADER_SIZE,
				     vec_extend(&piece->packed, record.packed_size),
				     record.packed_size) ||
		    (record.kind == RECORD_FRAME && !split_frame(piece)))
			return false;
	}
	return pieces->len;
}

static void put_piece(bytes *out, const struct piece *piece, uint64_t frames, uint64_t later_ns)
{
	struct record_header header = piece->header;
	size_t start = out->len;
	bytes summary = { 0 };

	header.number += frames;
	header.time_ns += later_ns;
	vec_extend(out, RECORD_HEADER_SIZE);
	if (header.kind == RECORD_FRAME) {
		size_t opened = field_open(&summary, TAG_SUMMARY);

		put_number_field(&summary, TAG_TIME, header.time_ns);
		put_bytes(&summary, span_of(&piece->summary));
		field_close(&summary, opened);
		compressor_pack(&compressor, out, span_of(&summary));
	}
	put_bytes(out, span_of(&piece->packed));
	header.plain_size += (uint32_t)summary.len;
	header.packed_size = (uint32_t)(out->len - start - RECORD_HEADER_SIZE);
	record_write_header(out->items + start, &header);
	vec_free(&summary);
}

static bool write_copy(const char *folder, const piece_list *pieces, struct extent extent,
		       uint64_t copy)
{
	uint64_t later_ns = copy * (extent.last.time_ns + NS_PER_S - extent.first.time_ns);
	struct folder_file named = folder_file_named(copy + 1, extent.first.time_ns + later_ns);
	char *path = xasprintf("%s/%s", folder, named.name);
	FILE *file = fopen(path, "wx");
	bytes out = { 0 };

	signature_put(&out);
	vec_each(piece, pieces)
		put_piece(&out, piece, copy * extent.last.number, later_ns);
	bool written = file && fwrite(out.items, out.len, 1, file);

	vec_free(&out);
	free(path);
	return file && !fclose(file) && written;
}

int main(int argc, char **argv)
{
	piece_list pieces = { 0 };
	struct byte_store store;

	byte_store_init_file(&store, STDIN_FILENO, SIGNATURE_SIZE);
	bool sound = argc == 3 && read_pieces(&store, &pieces);

	for (uint64_t copy = 0; sound && copy < strtoull(argv[1], NULL, 10); copy++)
		sound = write_copy(argv[2], &pieces, byte_store_extent(&store), copy);
	vec_each(piece, &pieces) {
		vec_free(&piece->summary);
		vec_free(&piece->packed);
	}
	vec_free(&pieces);
	compressor_done(&compressor);
	byte_store_done(&store);
	return !sound;
}
