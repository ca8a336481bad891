/* For a build without libzstd. */
#include "store/compressor.h"

const bool compressor_has_zstd = false;

void compressor_done(struct compressor *compressor)
{
	(void)compressor;
}

void compressor_pack(struct compressor *compressor, bytes *out, struct span plain)
{
	(void)compressor;
	put_bytes(out, plain);
}

bool compressor_unpack(struct compressor *compressor, uint8_t *plain, size_t size,
		       struct span packed)
{
	(void)compressor;
	if (size && size == packed.len)
		memcpy(plain, packed.at, size);
	return size == packed.len;
}
