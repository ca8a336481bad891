#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/bounds.h"
#include "store/folder.h"
#include "store/part.h"
#include "util/clock.h"

#define READ_SIZE 65536
#define SEARCH_SIZE (1U << 20)

/* Waits for data even if the descriptor was inherited with O_NONBLOCK. */
static ssize_t read_some(int fd, void *into, size_t size)
{
	ssize_t got;

	while ((got = read(fd, into, size)) < 0 && errno == EAGAIN)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
	return got;
}

/* A file whose signature is spoilt is a recording if a record follows soon after its hole. */
static bool find_records(struct recording_input *input)
{
	off_t data = lseek(input->fd, 0, SEEK_DATA);
	struct record_header record;

	if (data < 0)
		return false;
	byte_store_init_file(&input->store, input->fd, (uint64_t)data);
	return byte_store_find_record(&input->store, (uint64_t)data, (uint64_t)data + SEARCH_SIZE,
				      &record);
}

static bool read_signature(struct recording_input *input, bool *spoilt, struct error *error)
{
	uint8_t start[SIGNATURE_SIZE];
	size_t size = 0;

	if (isatty(input->fd))
		return fail(error, "it is a terminal (name a file, or pipe a recording in)");
	for (ssize_t got = 1; got && size < sizeof(start); size += (size_t)got)
		if ((got = read_some(input->fd, start + size, sizeof(start) - size)) < 0)
			return fail(error, "%s", strerror(errno));
	*spoilt = signature_is_spoilt((struct span){ start, size });
	return signature_check((struct span){ start, size }, error);
}

bool recording_input_open(struct recording_input *input, const char *path, size_t memory,
			  struct error *error)
{
	bool is_input = !strcmp(path, "-");
	bool spoilt = false;
	struct stat status;

	*input = (struct recording_input){
		.name = is_input ? "standard input" : path,
		.fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (input->fd < 0 || fstat(input->fd, &status))
		return fail(error, "cannot replay %s: %s", input->name, strerror(errno));
	if (S_ISDIR(status.st_mode)) {
		if (byte_store_init_folder(&input->store, input->fd, error))
			return true;
		recording_input_close(input);
		return fail_within(error, "cannot replay %s: ", input->name);
	}
	if (!read_signature(input, &spoilt, error)) {
		if (spoilt && S_ISREG(status.st_mode) && find_records(input))
			return true;
		recording_input_close(input);
		return fail_within(error, "cannot replay %s: ", input->name);
	}
	input->is_stream = input->flowing = !S_ISREG(status.st_mode);
	if (input->is_stream) {
		byte_store_init_memory(&input->store, memory);
		input->store.begin = input->store.end = SIGNATURE_SIZE;
	} else {
		byte_store_init_file(&input->store, input->fd,
				     (uint64_t)lseek(input->fd, 0, SEEK_CUR));
	}
	return true;
}

void recording_input_close(struct recording_input *input)
{
	byte_store_done(&input->store);
	if (input->fd != STDIN_FILENO)
		close(input->fd);
}

void recording_input_end_at(struct recording_input *input, uint64_t time_ns)
{
	struct byte_store *store = &input->store;
	struct record_header record;

	input->to_ns = time_ns;
	for (uint64_t at = byte_store_locate(store, BY_TIME, time_ns, &record);
	     byte_store_find_record(store, at, store->end, &record) &&
	     record_end(&record) <= store->end;
	     at = record.offset + RECORD_HEADER_SIZE) {
		if (record.kind != RECORD_FRAME)
			continue;
		byte_store_cut_after(store, &record);
		input->flowing = false;
		return;
	}
}

bool recording_input_read(struct recording_input *input, uint64_t unread)
{
	uint8_t buffer[READ_SIZE];

	if (!input->flowing)
		return false;
	ssize_t got = read_some(input->fd, buffer, sizeof(buffer));

	if (got > 0)
		byte_store_append(&input->store, (struct span){ buffer, (size_t)got },
				  MAX(unread, excess(input->store.end,
						     MAX_RECORD_BYTES + RECORD_HEADER_SIZE)));
	else if (got < 0 && errno != EINTR)
		input->store.error = errno;
	input->flowing = got > 0 || (got < 0 && errno == EINTR);
	if (got > 0)
		byte_store_find_joins(&input->store);
	if (got > 0 && input->to_ns)
		recording_input_end_at(input, input->to_ns);
	return got > 0 || input->flowing;
}
