/*
 * jitdump-writer early|late: a JIT that has `first` at an address for 50% of its time, `second`
 * there for 30%, and then moves `second` elsewhere. It writes its dump in the working directory, as
 * it goes or only at the end.
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SECONDS 0.4

#ifdef __aarch64__
#define MACHINE EM_AARCH64
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 }; /* subs, b.ne, ret */
#else
#define MACHINE EM_X86_64
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 }; /* dec, jne, ret */
#endif

static FILE *dump;

static uint64_t time_on(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(uint32_t kind, const uint64_t *words, size_t count, size_t more)
{
	uint32_t start[] = { kind, (uint32_t)(24 + 8 * count + more) };
	uint32_t ids[] = { (uint32_t)getpid(), (uint32_t)getpid() };
	uint64_t time = time_on(CLOCK_MONOTONIC);

	fwrite(start, sizeof(start), 1, dump);
	fwrite(&time, sizeof(time), 1, dump);
	fwrite(ids, sizeof(ids), 1, dump);
	fwrite(words, sizeof(*words), count, dump);
}

static void load(const char *code, const char *name, uint64_t id)
{
	put(0, (uint64_t[]){ (uintptr_t)code, (uintptr_t)code, sizeof(loop), id }, 4,
	    strlen(name) + 1 + sizeof(loop));
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(loop, sizeof(loop), 1, dump);
}

static void run(char *code, double share)
{
	uint64_t end = time_on(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)(share * SECONDS * 1e9);

	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	while (time_on(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(unsigned long))code)(500000);
}

int main(int count, char **words)
{
	uint32_t header[10] = { 0x4A695444, 1, sizeof(header), MACHINE, 0, (uint32_t)getpid() };
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	if (count < 2 || !dump || code == MAP_FAILED ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	if (!strcmp(words[1], "early"))
		setvbuf(dump, NULL, _IONBF, 0);
	fwrite(header, sizeof(header), 1, dump);
	load(code, "first", 1);
	run(code, 0.5);
	load(code, "second", 2);
	run(code, 0.3);
	uintptr_t moved = (uintptr_t)code + 64;

	put(1, (uint64_t[]){ moved, (uintptr_t)code, moved, sizeof(loop), 2 }, 5, 0);
	run(code + 64, 0.2);
	return fclose(dump) != 0;
}
