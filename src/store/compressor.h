/* Compression, with a checksum of the content. */
#pragma once

#include "store/wire.h"

/* Without libzstd bytes are only copied, which serves for rewind and never for a file. */
extern const bool packer_has_zstd;

#define PACKER_MISSING \
	"recordings need libzstd, and this ptop was built without it (install it, and build again)"

struct packer;

struct packer *packer_new(void);
void packer_free(struct packer *packer);

/* Appends. Pieces that were packed one after another unpack as one. */
void packer_pack(struct packer *packer, bytes *out, struct span plain);

/* False unless it comes to exactly `size` sound bytes. */
bool packer_unpack(struct packer *packer, uint8_t *plain, size_t size, struct span packed);
