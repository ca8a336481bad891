#include "store/compressor.h"

#include <zstd.h>

#define LEVEL 1
#define WINDOW_LOG 15 /* more gains little, and the monitor would keep the memory */

const bool packer_has_zstd = true;

struct packer {
	ZSTD_CCtx *packing;
	ZSTD_DCtx *unpacking;
};

struct packer *packer_new(void)
{
	return xcalloc(1, sizeof(struct packer));
}

void packer_free(struct packer *packer)
{
	ZSTD_freeCCtx(packer->packing);
	ZSTD_freeDCtx(packer->unpacking);
	free(packer);
}

void packer_pack(struct packer *packer, bytes *out, struct span plain)
{
	if (!packer->packing) {
		packer->packing = ZSTD_createCCtx();
		if (!packer->packing)
			abort();
		ZSTD_CCtx_setParameter(packer->packing, ZSTD_c_compressionLevel, LEVEL);
		ZSTD_CCtx_setParameter(packer->packing, ZSTD_c_windowLog, WINDOW_LOG);
		ZSTD_CCtx_setParameter(packer->packing, ZSTD_c_checksumFlag, 1);
	}
	size_t room = ZSTD_compressBound(plain.len);
	size_t size =
		ZSTD_compress2(packer->packing, vec_extend(out, room), room, plain.at, plain.len);

	/* With that much room, only memory can run out. */
	if (ZSTD_isError(size))
		abort();
	out->len -= room - size;
}

bool packer_unpack(struct packer *packer, uint8_t *plain, size_t size, struct span packed)
{
	if (!packer->unpacking)
		packer->unpacking = ZSTD_createDCtx();
	return packer->unpacking &&
	       ZSTD_decompressDCtx(packer->unpacking, plain, size, packed.at, packed.len) == size;
}
