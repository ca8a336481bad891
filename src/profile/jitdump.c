/* The format is in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#include "profile/jitdump.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/symtab.h"

#define MAGIC 0x4A695444
#define HAS_CPU_TIMESTAMPS 1
#define MOST_CODES 4000000
#define MOST_NAME_BYTES (1 << 30)
#define BLOCK_SIZE 65536

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

enum {
	CODE_LOAD,
	CODE_MOVE
};

struct record_header {
	uint32_t kind, size;
	uint64_t time;
};

/* The name and the code follow it. */
struct load_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_at, address, size, id;
};

struct move_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_at, old_address, address, size, id;
};

/* The descriptor is shared with other threads, so its position cannot be used. */
struct reader {
	int fd;
	uint64_t start, length;
	char block[BLOCK_SIZE];
};

static const char *bytes_at(struct reader *reader, uint64_t offset, size_t size)
{
	if (offset < reader->start || offset + size > reader->start + reader->length) {
		ssize_t length = pread(reader->fd, reader->block, BLOCK_SIZE, (off_t)offset);

		reader->start = offset;
		reader->length = (uint64_t)MAX(length, 0);
	}
	return offset + size <= reader->start + reader->length
		       ? reader->block + (offset - reader->start)
		       : NULL;
}

bool jitdump_is_named(const char *path)
{
	return *path == '/' && !fnmatch("jit-[0-9]*.dump*", basename(path), 0);
}

static bool read_header(int fd, struct file_header *header)
{
	return pread(fd, header, sizeof(*header), 0) == sizeof(*header) && header->magic == MAGIC &&
	       header->size >= sizeof(*header);
}

unsigned jitdump_machine(int fd)
{
	struct file_header header;

	return read_header(fd, &header) ? header.machine : 0;
}

static void add_load(struct jitdump *dump, const char *bytes, size_t size, uint64_t offset)
{
	struct load_record load;

	if (size <= sizeof(load))
		return;
	memcpy(&load, bytes, sizeof(load));
	size_t length = strnlen(bytes + sizeof(load), size - sizeof(load));
	size_t before_code = sizeof(load) + length + 1;

	if (!length || !load.size || load.address + load.size < load.address ||
	    before_code > load.header.size || load.size > load.header.size - before_code)
		return;
	/* A name may be too long to have been read whole. Some writers pad after the code. */
	if (before_code > size)
		before_code = (size_t)(load.header.size - load.size);
	*vec_push(&dump->codes) = (struct jit_code){ .address = load.address,
						     .size = load.size,
						     .time = load.header.time,
						     .offset = offset + before_code,
						     .id = load.id,
						     .name = dump->names.len };
	memcpy(vec_extend(&dump->names, length + 1), bytes + sizeof(load), length);
}

static int compare_ids(const void *a, const void *b)
{
	return ORDER(((const struct jit_code *)a)->id, ((const struct jit_code *)b)->id);
}

typedef VEC(struct move_record) move_records;

/* A move adds a copy of the code, at its new address and from its own time on. */
static void add_moves(struct jitdump *dump, const move_records *moves)
{
	size_t loads = dump->codes.len;

	if (!moves->len || !loads)
		return;
	vec_sort(&dump->codes, compare_ids);
	vec_each(move, moves) {
		const struct jit_code *found =
			bsearch(&(struct jit_code){ .id = move->id }, dump->codes.items, loads,
				sizeof(*found), compare_ids);

		if (!found || move->address + found->size < move->address)
			continue;
		struct jit_code moved = *found;

		moved.address = move->address;
		moved.time = move->header.time;
		*vec_push(&dump->codes) = moved;
	}
}

static void read_records(int fd, uint64_t offset, uint64_t end, struct jitdump *dump)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	move_records moves = { 0 };
	struct record_header header;
	const char *bytes;

	reader->fd = fd;
	while (dump->codes.len + moves.len < MOST_CODES && dump->names.len < MOST_NAME_BYTES &&
	       (bytes = bytes_at(reader, offset, sizeof(header)))) {
		memcpy(&header, bytes, sizeof(header));
		size_t size = MIN(header.size, sizeof(struct load_record) + SYMBOL_NAME_SIZE - 1);

		bytes = bytes_at(reader, offset, size);
		if (!bytes || header.size < sizeof(header) || offset + header.size > end)
			break;
		if (header.kind == CODE_LOAD)
			add_load(dump, bytes, size, offset);
		else if (header.kind == CODE_MOVE && size >= sizeof(struct move_record))
			memcpy(vec_push(&moves), bytes, sizeof(struct move_record));
		offset += header.size;
	}
	add_moves(dump, &moves);
	vec_free(&moves);
	free(reader);
}

static int compare_addresses(const void *a, const void *b)
{
	return ORDER(((const struct jit_code *)a)->address, ((const struct jit_code *)b)->address);
}

bool jitdump_read(int fd, struct jitdump *dump)
{
	struct file_header header;
	struct stat status;
	uint64_t reach = 0;

	if (fstat(fd, &status) || !read_header(fd, &header))
		return false;
	read_records(fd, header.size, (uint64_t)status.st_size, dump);
	vec_sort(&dump->codes, compare_addresses);
	vec_each(code, &dump->codes) {
		code->reach = reach = MAX(reach, code->address + code->size);
		/* Such times cannot be set beside a sample's, so the last code names them all. */
		if (header.flags & HAS_CPU_TIMESTAMPS)
			code->time = 0;
	}
	return true;
}

void jitdump_done(struct jitdump *dump)
{
	vec_free(&dump->codes);
	vec_free(&dump->names);
}

static bool is_later(const struct jit_code *a, const struct jit_code *b)
{
	return a->time != b->time ? a->time > b->time : a->offset > b->offset;
}

const struct jit_code *jitdump_find(const struct jitdump *dump, uint64_t address, uint64_t from,
				    uint64_t to)
{
	const struct jit_code *codes = dump->codes.items, *before = NULL, *after = NULL;
	uint64_t middle = from + (to - from) / 2;
	size_t low = 0, high = dump->codes.len;

	while (low < high) {
		size_t half = low + (high - low) / 2;

		if (codes[half].address <= address)
			low = half + 1;
		else
			high = half;
	}
	while (low-- && codes[low].reach > address) {
		const struct jit_code *code = &codes[low];

		if (address - code->address >= code->size || code->time > to)
			continue;
		if (code->time <= middle && (!before || is_later(code, before)))
			before = code;
		else if (code->time > middle && (!after || is_later(after, code)))
			after = code;
	}
	return before ? before : after;
}
