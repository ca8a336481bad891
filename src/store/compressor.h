/* Compression, with a checksum of the content. */
#pragma once

#include "store/wire.h"

/* Without libzstd, the bytes are only copied. That is enough for rewind, but not for files. */
extern const bool compressor_has_zstd;

#define COMPRESSOR_MISSING \
	"recordings need libzstd, and this ptop was built without it (install it, and build again)"

/* A zeroed compressor is ready for use, and so is one after compressor_done. */
struct compressor {
	bool thorough; /* for files: smaller records are worth more time and memory */
	struct ZSTD_CCtx_s *packing;
	struct ZSTD_DCtx_s *unpacking;
};

void compressor_done(struct compressor *compressor);

/* Appends to `out`. Pieces that are packed one after another can be unpacked in one call. */
void compressor_pack(struct compressor *compressor, bytes *out, struct span plain);

/* Returns false unless the result has exactly `size` bytes and the right checksum. */
bool compressor_unpack(struct compressor *compressor, uint8_t *plain, size_t size,
		       struct span packed);
