#include "store/compressor.h"

#include <zstd.h>

/* Rewind packs a frame in half the time with these, and only its keys get larger. */
#define QUICK_LEVEL (-1)
#define QUICK_WINDOW_LOG 15
#define QUICK_HASH_LOG 10
#define THOROUGH_LEVEL 1
#define THOROUGH_WINDOW_LOG 18 /* a key names each cgroup twice, far apart */

const bool compressor_has_zstd = true;

void compressor_done(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->packing);
	ZSTD_freeDCtx(compressor->unpacking);
	*compressor = (struct compressor){ .thorough = compressor->thorough };
}

void compressor_pack(struct compressor *compressor, bytes *out, struct span plain)
{
	if (!compressor->packing) {
		compressor->packing = ZSTD_createCCtx();
		if (!compressor->packing)
			abort();
		ZSTD_CCtx_setParameter(compressor->packing, ZSTD_c_compressionLevel,
				       compressor->thorough ? THOROUGH_LEVEL : QUICK_LEVEL);
		ZSTD_CCtx_setParameter(compressor->packing, ZSTD_c_hashLog,
				       compressor->thorough ? 0 : QUICK_HASH_LOG);
		ZSTD_CCtx_setParameter(compressor->packing, ZSTD_c_windowLog,
				       compressor->thorough ? THOROUGH_WINDOW_LOG
							    : QUICK_WINDOW_LOG);
		ZSTD_CCtx_setParameter(compressor->packing, ZSTD_c_checksumFlag, 1);
	}
	size_t room = ZSTD_compressBound(plain.len);
	size_t size = ZSTD_compress2(compressor->packing, vec_extend(out, room), room, plain.at,
				     plain.len);

	/* The output has room for the worst case, so an error means that memory ran out. */
	if (ZSTD_isError(size))
		abort();
	out->len -= room - size;
}

bool compressor_unpack(struct compressor *compressor, uint8_t *plain, size_t size,
		       struct span packed)
{
	if (!compressor->unpacking)
		compressor->unpacking = ZSTD_createDCtx();
	return compressor->unpacking && ZSTD_decompressDCtx(compressor->unpacking, plain, size,
							    packed.at, packed.len) == size;
}
