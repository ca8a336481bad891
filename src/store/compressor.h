/* Compression, with a checksum of the content. */
#pragma once

#include "store/wire.h"

/* Without libzstd bytes are only copied, which serves for rewind and never for a file. */
extern const bool compressor_has_zstd;

#define COMPRESSOR_MISSING \
	"recordings need libzstd, and this ptop was built without it (install it, and build again)"

struct compressor;

struct compressor *compressor_new(void);
void compressor_free(struct compressor *compressor);

/* Appends. Pieces that were packed one after another unpack as one. */
void compressor_pack(struct compressor *compressor, bytes *out, struct span plain);

/* False unless it comes to exactly `size` sound bytes. */
bool compressor_unpack(struct compressor *compressor, uint8_t *plain, size_t size,
		       struct span packed);
