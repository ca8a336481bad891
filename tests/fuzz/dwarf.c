/* An ELF file's debug information: the lines and inlined functions at each address of its code. */
#include "fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "profile/debug_info.h"

#define CODE_ENDS_BY 2048 /* in the seeds */

static void read_text(const char *text)
{
	require(!text || strlen(text) < INT32_MAX); /* ASan checks that it ends. */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[] = "/nonexistent/program", *why = NULL;
	struct code_file file = { CODE_ELF, path, open(fuzz_file(data, size), O_RDONLY | O_CLOEXEC),
				  -1, -1 };
	source_places places = { 0 };
	struct stat status;

	require(!fstat(file.fd, &status));
	file.modified = status.st_mtim;
	struct debug_info *info = debug_info_open(&file, &why);

	require(!info != !why);
	for (uint64_t offset = 0; info && offset < CODE_ENDS_BY; offset += 2) {
		debug_info_find(info, offset, &places);
		vec_each(place, &places) {
			/* All but the last are inlined. */
			require(!place->name == (place == &places.items[places.len - 1]));
			read_text(place->name);
			read_text(place->file);
			read_text(place->function_file);
		}
	}
	debug_info_close(info);
	vec_free(&places);
	free(why);
	close(file.fd);
	return 0;
}
