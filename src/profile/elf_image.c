#include "profile/elf_image.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "profile/debug_file.h"

/* An object file has no segments, and libdw would ask where each of its sections was loaded. */
static bool read_segments(struct elf_image *image)
{
	GElf_Ehdr header;
	GElf_Phdr segment;
	size_t count = 0;

	if (!elfutils.gelf_getehdr(image->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return false;
	elfutils.elf_getphdrnum(image->elf, &count);
	for (int i = 0;
	     i < (int)MIN(count, PN_XNUM) && elfutils.gelf_getphdr(image->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			*vec_push(&image->code) = segment;
	return image->code.len;
}

bool elf_image_open(struct elf_image *image, int fd)
{
	*image = (struct elf_image){ 0 };
	if (fd < 0 || !elfutils_load())
		return false;
	image->elf = elfutils.elf_begin(fd, ELF_C_READ, NULL);
	return read_segments(image);
}

bool elf_image_open_vdso(struct elf_image *image)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);

	*image = (struct elf_image){ 0 };
	if (!own || !elfutils_load())
		return false;
	image->size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	image->memory = memcpy(xcalloc(image->size, 1), own, image->size);
	image->elf = elfutils.elf_memory(image->memory, image->size);
	return read_segments(image);
}

void elf_image_done(struct elf_image *image)
{
	if (image->elf)
		elfutils.elf_end(image->elf);
	vec_free(&image->code);
	free(image->memory);
}

bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset)
{
	vec_each(segment, &image->code) {
		*offset = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
	vec_each(segment, &image->code) {
		*address = offset - segment->p_offset + segment->p_vaddr;
		if (offset - segment->p_offset < segment->p_filesz)
			return true;
	}
	return false;
}

int elf_image_open_debug_file(const struct elf_image *image, const char *path, int root)
{
	struct debug_file_query query = { .path = path, .root = root };
	const void *id = NULL;
	ssize_t size = elfutils.dwelf_elf_gnu_build_id(image->elf, &id);

	query.build_id = id;
	query.build_id_size = (size_t)MAX(size, 0);
	query.link = elfutils.dwelf_elf_gnu_debuglink(image->elf, &query.link_checksum);
	return debug_file_open(&query);
}
