/* For a build without libzstd. */
#include "store/compressor.h"

const bool packer_has_zstd = false;

struct packer *packer_new(void)
{
	return NULL;
}

void packer_free(struct packer *packer)
{
	(void)packer;
}

void packer_pack(struct packer *packer, bytes *out, struct span plain)
{
	(void)packer;
	put_bytes(out, plain);
}

bool packer_unpack(struct packer *packer, uint8_t *plain, size_t size, struct span packed)
{
	(void)packer;
	if (size && size == packed.len)
		memcpy(plain, packed.at, size);
	return size == packed.len;
}
