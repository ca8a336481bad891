#include "counter/table_file.h"

#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>
#include <zlib.h>

#include "util/text.h"

#define FIRST_LINE "ptop tables 1\n"
#define LAST_LINE "end\t%08lx\n"
#define LAST_LINE_SIZE sizeof("end\t12345678")
#define MAX_LEVEL 16

static void add_home(table_folders *folders, const char *home)
{
	if (home && *home == '/' && !access(home, F_OK))
		*vec_push(folders) = xasprintf("%s/.local/share/ptop", home);
}

static const char *home_of(uid_t user)
{
	const struct passwd *entry = getpwuid(user);

	return entry ? entry->pw_dir : NULL;
}

void table_folders_find(table_folders *folders)
{
	const char *base = secure_getenv("XDG_DATA_HOME");
	const char *home = secure_getenv("HOME");
	const char *sudo = secure_getenv("SUDO_UID");
	const char *shared = secure_getenv("XDG_DATA_DIRS");
	long user;

	/* A relative path is ignored, because it would depend on the working directory. */
	if (base && *base == '/') {
		*vec_push(folders) = xasprintf("%s/ptop", base);
	} else {
		/* sudo changes HOME, but its user expects the tables that they imported. */
		if (!geteuid() && sudo && text_to_long(sudo, 1, UINT32_MAX, &user))
			add_home(folders, home_of((uid_t)user));
		/* With file capabilities, ptop sees no variables. */
		add_home(folders, home ? home : home_of(getuid()));
	}
	char *list = xstrdup(shared && *shared ? shared : "/usr/local/share:/usr/share");

	for (char *rest = list; rest;) {
		const char *folder = strsep(&rest, ":");

		if (*folder == '/')
			*vec_push(folders) = xasprintf("%s/ptop", folder);
	}
	free(list);
}

void table_folders_done(table_folders *folders)
{
	vec_each(folder, folders)
		free(*folder);
	vec_free(folders);
}

char *table_file_path(const char *folder, const char *cpu_id)
{
	char *path = xasprintf("%s/%s.tables", folder, cpu_id);
	char *name = path + strlen(folder) + 1;

	for (size_t i = 0; cpu_id[i]; i++)
		name[i] = (char)(is_alnum(name[i]) ? to_lower(name[i]) : '-');
	return path;
}

/* A control character would break the line up, or reach a terminal, so it becomes a space. */
static void put_texts(FILE *out, const char *const *texts)
{
	for (; *texts; texts++) {
		fputc('\t', out);
		for (const char *at = *texts; *at; at++)
			fputc((unsigned char)*at < ' ' || *at == '\x7f' ? ' ' : *at, out);
	}
	fputc('\n', out);
}

#define PUT_TEXTS(out, ...) put_texts(out, (const char *[]){ __VA_ARGS__, NULL })

static unsigned long checksum(const char *text, size_t size)
{
	return crc32(0, (const Bytef *)text, (uInt)size);
}

char *table_file_format(const struct table_file *about, const struct tables *tables, size_t *size)
{
	char *text;
	FILE *out = open_memstream(&text, size);

	if (!out)
		abort();
	fprintf(out, FIRST_LINE "about\t%" PRId64, about->imported);
	PUT_TEXTS(out, about->model, about->version, about->source);
	vec_each(event, &tables->events) {
		fprintf(out, "event\t%.17g\t%#" PRIx64 "\t%d\t%" PRIu64 "\t%d\t%d", event->scale,
			event->counters, event->fixed_counter, event->period, event->precise,
			event->deprecated);
		PUT_TEXTS(out, event->name, event->pmu, event->terms, event->unit, event->summary);
	}
	vec_each(metric, &tables->metrics) {
		fprintf(out, "metric\t%.17g\t%d\t%d", metric->scale, metric->level,
			(int)metric->constraint);
		PUT_TEXTS(out, metric->name, metric->pmu, metric->formula, metric->threshold,
			  metric->unit, metric->groups, metric->parent, metric->sample_with,
			  metric->summary, metric->description);
	}
	vec_each(group, &tables->groups) {
		fputs("group", out);
		PUT_TEXTS(out, group->name, group->description);
	}
	fflush(out);
	fprintf(out, LAST_LINE, checksum(text, *size));
	if (fclose(out))
		abort();
	return text;
}

struct line {
	char *rest;
	bool valid;
};

static const char *next_text(struct line *line)
{
	char *text = line->rest;

	line->valid &= text != NULL;
	if (!text)
		return "";
	line->rest = strchr(text, '\t');
	if (line->rest)
		*line->rest++ = '\0';
	return text;
}

static int next_whole(struct line *line, int least, int most)
{
	const char *text = next_text(line);
	long number = *text - '0';

	/* Most have one digit, and a Xeon has 6,000 events to read before the first screen. */
	if (!is_digit(*text) || text[1] || number > most)
		line->valid &= text_to_long(text, least, most, &number);
	return (int)number;
}

static uint64_t next_bits(struct line *line)
{
	uint64_t number = 0;

	line->valid &= text_to_u64(next_text(line), &number);
	return number;
}

static double next_scale(struct line *line)
{
	const char *text = next_text(line);
	double number = 1;

	line->valid &= !strcmp(text, "1") || (text_to_double(text, &number) && number > 0);
	return number;
}

static const char *next_pmu(struct line *line, const struct table_file *file)
{
	const char *pmu = next_text(line);

	return *pmu ? pmu : file->core_pmu;
}

static void parse_event(struct table_event *event, struct line *line, const struct table_file *file)
{
	event->scale = next_scale(line);
	event->counters = next_bits(line);
	event->fixed_counter = next_whole(line, -1, 63);
	event->period = next_bits(line);
	event->precise = next_whole(line, 0, 2);
	event->deprecated = next_whole(line, 0, 1);
	event->name = next_text(line);
	event->pmu = next_pmu(line, file);
	event->terms = next_text(line);
	event->unit = next_text(line);
	event->summary = next_text(line);
}

static void parse_metric(struct table_metric *metric, struct line *line,
			 const struct table_file *file)
{
	metric->scale = next_scale(line);
	metric->level = next_whole(line, 0, MAX_LEVEL);
	metric->constraint =
		(enum table_constraint)next_whole(line, TABLE_GROUPED, TABLE_UNGROUPED_WITH_SMT);
	metric->name = next_text(line);
	metric->pmu = next_pmu(line, file);
	metric->formula = next_text(line);
	metric->threshold = next_text(line);
	metric->unit = next_text(line);
	metric->groups = next_text(line);
	metric->parent = next_text(line);
	metric->sample_with = next_text(line);
	metric->summary = next_text(line);
	metric->description = next_text(line);
}

/* Kinds of line, and fields at a line's end, that this release does not know are skipped. */
static bool parse_line(struct tables *tables, struct table_file *file, struct line line)
{
	const char *kind = next_text(&line);

	if (!strcmp(kind, "event")) {
		parse_event(vec_push(&tables->events), &line, file);
	} else if (!strcmp(kind, "metric")) {
		parse_metric(vec_push(&tables->metrics), &line, file);
	} else if (!strcmp(kind, "group")) {
		struct table_group *group = vec_push(&tables->groups);

		group->name = next_text(&line);
		group->description = next_text(&line);
	} else if (!strcmp(kind, "about")) {
		file->imported = (int64_t)next_bits(&line);
		file->model = next_text(&line);
		file->version = next_text(&line);
		file->source = next_text(&line);
	}
	return line.valid;
}

static bool is_whole(const char *text, size_t size)
{
	char last[LAST_LINE_SIZE + 1];

	if (size < LAST_LINE_SIZE)
		return false;
	snprintf(last, sizeof(last), LAST_LINE, checksum(text, size - LAST_LINE_SIZE));
	return !strcmp(text + size - LAST_LINE_SIZE, last);
}

bool table_file_parse(struct tables *tables, char *text, size_t size, const char *core_pmu,
		      struct error *error)
{
	struct table_file file = { .text = text, .core_pmu = xstrdup(core_pmu) };
	const struct tables before = *tables;
	bool known = text_after(text, FIRST_LINE);
	bool valid = known && is_whole(text, size);

	for (char *end; valid && (end = strchr(text, '\n')); text = end + 1) {
		*end = '\0';
		valid = parse_line(tables, &file, (struct line){ text, true }) &&
			tables->events.len - before.events.len <= TABLE_MAX_EVENTS &&
			tables->metrics.len - before.metrics.len <= TABLE_MAX_METRICS &&
			tables->groups.len - before.groups.len <= TABLE_MAX_METRICS;
	}
	if (valid && file.model) {
		*vec_push(&tables->files) = file;
		return true;
	}
	tables->events.len = before.events.len;
	tables->metrics.len = before.metrics.len;
	tables->groups.len = before.groups.len;
	free(file.core_pmu);
	return fail(error, known ? "it is damaged" : "it is not in this release's format");
}

/* The P-cores' event comes before the E-cores' of the same name. */
int table_event_order(const void *a, const void *b)
{
	const struct table_event *first = a, *second = b;
	int order = text_icompare(first->name, second->name);

	if (!order)
		order = !strcmp(second->pmu, "cpu_core") - !strcmp(first->pmu, "cpu_core");
	return order ? order : strcmp(first->pmu, second->pmu);
}

void tables_done(struct tables *tables)
{
	vec_each(file, &tables->files) {
		free(file->path);
		free(file->core_pmu);
		free(file->text);
	}
	vec_free(&tables->files);
	vec_free(&tables->events);
	vec_free(&tables->metrics);
	vec_free(&tables->groups);
}
