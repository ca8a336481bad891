#include "profile/unwind_index.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "profile/elfutils.h"

/* As the usual linkers write them. Places are relative to the index's start. */
struct index_header {
	uint8_t version, frames_encoding, count_encoding, entry_encoding;
	int32_t frames;
	uint32_t count;
};

struct index_entry {
	int32_t function, description;
};

struct description {
	uint32_t length, common;
	int32_t function; /* relative to this member */
	uint32_t size;
};

static const char *bytes_at(Elf *elf, uint64_t offset, uint64_t size)
{
	const Elf_Data *data = offset > INT64_MAX || size > INT32_MAX
				       ? NULL
				       : elfutils.elf_getdata_rawchunk(elf, (int64_t)offset,
								       (size_t)size, ELF_T_BYTE);

	return data ? data->d_buf : NULL;
}

static struct index_entry entry_at(const char *index, size_t number)
{
	struct index_entry entry;

	memcpy(&entry, index + sizeof(struct index_header) + number * sizeof(entry), sizeof(entry));
	return entry;
}

static size_t count_entries(const char *index, uint64_t size)
{
	struct index_header header;

	if (!index || size < sizeof(header))
		return 0;
	memcpy(&header, index, sizeof(header));
	if (header.version != 1 || header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return 0;
	return (size_t)MIN(header.count, (size - sizeof(header)) / sizeof(struct index_entry));
}

void unwind_index_each(Elf *elf, const GElf_Phdr *segment, extent_visitor *visit, void *context)
{
	const char *index = bytes_at(elf, segment->p_offset, segment->p_filesz);
	size_t count = count_entries(index, segment->p_filesz);
	int64_t first = INT32_MAX, last = INT32_MIN;
	struct description description;

	for (size_t i = 0; i < count; i++) {
		first = MIN(first, entry_at(index, i).description);
		last = MAX(last, entry_at(index, i).description);
	}
	const char *frames = count ? bytes_at(elf, segment->p_offset + (uint64_t)first,
					      (uint64_t)(last - first) + sizeof(description))
				   : NULL;

	for (size_t i = 0; frames && i < count; i++) {
		struct index_entry entry = entry_at(index, i);
		int64_t member =
			entry.description + (int64_t)offsetof(struct description, function);

		memcpy(&description, frames + (entry.description - first), sizeof(description));
		/* If the two addresses agree, the description has the usual encoding. */
		if (member + description.function == entry.function)
			visit(segment->p_vaddr + (uint64_t)entry.function, description.size,
			      context);
	}
}
