#include "pipeline/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/totals.h"
#include "store/about.h"
#include "util/clock.h"
#include "util/message.h"

#define BUFFER_SIZE 65536

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static struct ref column_named(const struct plan *plan, const refs *columns, const char *name)
{
	vec_each(column, columns)
		if (!strcmp(plan_name_of(plan, *column), name))
			return *column;
	return field_find(name) < 0 ? (struct ref){ REF_NONE, 0 }
				    : field_ref((enum field)field_find(name));
}

static void keep_to_header(struct printer *printer, const struct plan *plan, refs *columns)
{
	refs kept = { 0 };

	if (!printer->printed) {
		vec_each(column, columns)
			*vec_push(&printer->csv_columns) = xstrdup(plan_name_of(plan, *column));
		return;
	}
	for (size_t i = 0; i < printer->csv_columns.len; i++) {
		const char *name = printer->csv_columns.items[i];
		bool in_place =
			i < columns->len && !strcmp(plan_name_of(plan, columns->items[i]), name);

		*vec_push(&kept) = in_place ? columns->items[i] : column_named(plan, columns, name);
	}
	vec_free(columns);
	*columns = kept;
}

/* False if a write has failed. */
static bool print_frame(struct printer *printer, const struct frame *frame, const char *notice)
{
	const struct view_options *view = printer->view;
	static void (*const printers[])(const struct printing *) = {
		[FORMAT_TABLE] = print_table,
		[FORMAT_CSV] = print_csv,
		[FORMAT_JSON] = print_json,
	};
	struct listing listing = { 0 };

	listing_build(&listing, frame, view);
	if (printer->format == FORMAT_CSV)
		keep_to_header(printer, frame->plan, &listing.columns);
	printers[printer->format](&(struct printing){ .out = printer->out,
						      .frame = frame,
						      .listing = &listing,
						      .view = view,
						      .first = !printer->printed,
						      .notice = notice });
	listing_done(&listing);
	printer->printed = true;
	printer->cause = fflush(printer->out) || ferror(printer->out) ? errno : 0;
	return !printer->cause;
}

/* With no events asked for, poll reports only a reader that has left. */
static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	const struct printer *printer = CONTAINER_OF(sink, struct printer, sink);

	if (!printer->may_lose_reader)
		fds[0].fd = fileno(printer->out);
	return NEVER;
}

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct printer *printer = CONTAINER_OF(sink, struct printer, sink);

	if (!printer->view->totals && !printer->cause)
		print_frame(printer, pipeline->frame, pipeline->latest.about->notice);
	return !printer->cause || (printer->cause == EPIPE && printer->may_lose_reader);
}

static void on_end(struct sink *sink, const struct pipeline *pipeline)
{
	struct printer *printer = CONTAINER_OF(sink, struct printer, sink);

	if (printer->view->totals)
		print_frame(printer, pipeline->frame, pipeline->latest.about->notice);
	if (printer->view->totals == TOTALS_BY_PROCESS &&
	    pipeline->frame->run_totals->by_process.kept)
		fputs("ptop: too many processes ran to list all, so the least busy are left out "
		      "(--totals name has their sums)\n",
		      stderr);
}

bool printer_open(struct printer *printer, struct options *options, int other_fd,
		  struct error *error)
{
	static const struct sink_ops ops = { .prepare = prepare,
					     .on_wake = sink_stop_without_reader,
					     .on_frame = on_frame,
					     .on_end = on_end };
	static char buffer[BUFFER_SIZE];
	const char *path = options->output;

	options->view.hide_idle = !options->idle;
	*printer = (struct printer){ .sink.ops = &ops,
				     .view = &options->view,
				     .out = stdout,
				     .name = "standard output",
				     .format = options->format };
	if (path && strcmp(path, "-") != 0) {
		int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

		if (fd >= 0 && is_same_file(fd, other_fd)) {
			close(fd);
			return fail(error, "%s is the recording itself (print to another file)",
				    path);
		}
		printer->out = fd < 0 ? NULL : fdopen(fd, "w");
		printer->name = path;
	}
	if (!printer->out)
		return fail(error, "cannot write to %s: %s", printer->name, strerror(errno));
	setvbuf(printer->out, buffer, _IOFBF, sizeof(buffer));
	return true;
}

void printer_begin(struct printer *printer)
{
	/* Devices and pipes cannot be cut, and need not be. */
	if (printer->out != stdout && ftruncate(fileno(printer->out), 0))
		errno = 0;
}

int printer_close(struct printer *printer, int status)
{
	errno = printer->cause;
	status = finish_output(printer->out, printer->name, status);
	if (printer->out != stdout)
		fclose(printer->out);
	vec_each(name, &printer->csv_columns)
		free(*name);
	vec_free(&printer->csv_columns);
	return status;
}

void print_table_frame(const struct frame *frame, const struct view_options *view,
		       const char *notice)
{
	print_frame(&(struct printer){ .view = view, .out = stdout, .format = FORMAT_TABLE }, frame,
		    notice);
}
