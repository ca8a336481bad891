/* A JIT's dump, and the search in it by address and time. */
#include "fuzz.h"

#include <fcntl.h>

#include "profile/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = open(fuzz_file(data, size), O_RDONLY | O_CLOEXEC);
	struct jitdump dump = { 0 };

	require(fd >= 0);
	jitdump_read(fd, &dump);
	vec_each(code, &dump.codes) {
		uint64_t last = code->address + code->size - 1;
		const struct jit_code *found = jitdump_find(&dump, last, code->time, code->time);

		require(code->offset + code->size <= size && dump.names.items[code->name]);
		/* Only code that came at the very same time may be found in its place. */
		require(found && found->time == code->time && last - found->address < found->size);
	}
	jitdump_done(&dump);
	close(fd);
	return 0;
}
