/* A recording, played through to every printed format. */
#include "fuzz.h"

#include "output/frames.h"
#include "pipeline/series_loader.h"
#include "store/compressor.h"
#include "view/peaks.h"

#define MOST_FRAMES 8
#define MOST_PLAIN 65536

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static struct byte_store byte_store_of(const uint8_t *data, size_t size)
{
	struct byte_store store;

	byte_store_init_memory(&store, size + 1);
	byte_store_append(&store, (struct span){ data, size }, 0);
	return store;
}

/* Gives the record with its payload changed, and its checksums right; or nothing. */
static bytes mutate_record(const uint8_t *data, struct record_header record)
{
	static uint8_t plain[MOST_PLAIN];
	struct span packed = { data + record.offset + RECORD_HEADER_SIZE, record.packed_size };
	struct compressor compressor = { 0 };
	bytes out = { 0 };

	if (record.plain_size < MOST_PLAIN &&
	    compressor_unpack(&compressor, plain, record.plain_size, packed)) {
		record.plain_size =
			(uint32_t)LLVMFuzzerMutate(plain, record.plain_size, MOST_PLAIN);
		vec_extend(&out, RECORD_HEADER_SIZE);
		compressor_pack(&compressor, &out, (struct span){ plain, record.plain_size });
		record.packed_size = (uint32_t)(out.len - RECORD_HEADER_SIZE);
		record_write_header(out.items, &record);
	}
	compressor_done(&compressor);
	return out;
}

/* Plain changes would nearly all stop at a checksum. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	struct byte_store store = byte_store_of(data, size);
	struct record_header record;
	bool found =
		size && seed % 8 &&
		byte_store_find_record(&store, seed % 2 ? 0 : seed / 8 % size, size, &record) &&
		record_end(&record) <= size;
	bytes changed = found ? mutate_record(data, record) : (bytes){ 0 };
	size_t rest = changed.len ? size - record_end(&record) : 0;

	byte_store_done(&store);
	if (changed.len && record.offset + changed.len + rest <= room) {
		memmove(data + record.offset + changed.len, data + record_end(&record), rest);
		memcpy(data + record.offset, changed.items, changed.len);
		size = record.offset + changed.len + rest;
	} else {
		size = LLVMFuzzerMutate(data, size, room);
	}
	vec_free(&changed);
	return size;
}

static void print_views(const struct frame *frame)
{
	static const struct view_options views[] = {
		{ .scope = SCOPE_TASK, .threads = true, .tree = true, .fold_exited = true },
		{ .scope = SCOPE_TASK, .cgroups = true },
		{ .scope = SCOPE_TASK, .totals = TOTALS_BY_SUBTREE },
		{ .scope = SCOPE_CPU },
	};

	for (size_t i = 0; i < ARRAY_LEN(views); i++) {
		struct listing listing = { 0 };
		struct printing printing = { fuzz_nowhere(), frame, &listing, &views[i], true, "" };

		listing_build(&listing, frame, &views[i]);
		print_table(&printing);
		print_csv(&printing);
		print_json(&printing);
		listing_done(&listing);
	}
}

/* As the timeline and --peaks do, from summaries if there are any. */
static void draw_series(struct byte_store *store, const struct plan *plan)
{
	struct extent extent = byte_store_extent(store);
	struct time_bucket cells[8];
	struct series_loader loader;

	series_loader_init(&loader, store, NULL, NULL);
	series_loader_choose(&loader, plan, column_or_cpu(plan, (struct ref){ REF_NONE, 0 }));
	series_loader_step(&loader, extent.first.number, extent.first.number + MOST_FRAMES,
			   UINT64_MAX);
	time_series_divide(&loader.series, extent.earliest_ns / 1000000, extent.latest_ns / 1000000,
			   cells, ARRAY_LEN(cells));
	peak_list peaks = peaks_find(&loader.series, 0, UINT64_MAX, USUAL_PEAKS);

	vec_free(&peaks);
	series_loader_done(&loader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct byte_store store = byte_store_of(data, size);
	struct replay_source source;
	struct error message;

	byte_store_find_joins(&store);
	replay_source_init(&source, &store, NULL,
			   (struct model_options){ .fold_exited = true,
						   .keep_totals = true,
						   .totals = TOTALS_BY_SUBTREE });
	for (int i = 0; i < MOST_FRAMES && pipeline_step(&source.pipeline); i++)
		print_views(source.pipeline.frame);
	replay_source_take_damage(&source, &message);
	replay_source_seek(&source,
			   byte_store_frame_at(&store, byte_store_extent(&store).last.time_ns));
	if (pipeline_step(&source.pipeline)) {
		print_views(source.pipeline.frame);
		draw_series(&store, source.pipeline.frame->plan);
	}
	replay_source_done(&source);
	byte_store_done(&store);
	return 0;
}
