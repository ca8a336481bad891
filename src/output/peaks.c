#include "output/peaks.h"

#include <sys/param.h>

#include "output/escape.h"
#include "output/json.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/moment.h"

#define VALUE_WIDTH 8
#define DURATION_WIDTH 8
#define MOST_FIRINGS_IN_A_TABLE 5
#define LIST_SIZE 1024

static void join_commands(const struct peak_line *line, const char *separator, char *text)
{
	*text = '\0';
	for (size_t i = 0; i < line->command_count; i++)
		text_append(text, LIST_SIZE, "%s%s", i ? separator : "", line->commands[i]);
}

static void put_firing(FILE *out, const struct series_firing *firing, int indent)
{
	char time[MOMENT_SIZE], text[LIST_SIZE];
	struct cell value = cell_of_value((struct value){ firing->value, 1, firing->status }, -1,
					  UNLIMITED_WIDTH);

	format_moment(time, firing->time_ms * NS_PER_MS, false);
	snprintf(text, sizeof(text), "! %s fired at %s%s%s", firing->alert, time,
		 *firing->name ? " for " : "", firing->name);
	if (firing->pid)
		text_append(text, sizeof(text), " (%d)", firing->pid);
	fprintf(out, "%*s", indent, "");
	display_print(out, text);
	fprintf(out, ": %s\n", value.number);
}

static void put_table_line(FILE *out, const struct peak_report *report,
			   const struct peak_line *line, int value_width)
{
	struct cell value = report->is_bytes
				    ? cell_of_bytes(line->value)
				    : cell_of_value(line->value, report->decimals, value_width);
	char time[MOMENT_SIZE], duration[MOMENT_SIZE], commands[LIST_SIZE];

	format_moment(time, line->time_ns, true);
	format_duration(duration, line->duration_ns);
	join_commands(line, ", ", commands);
	fprintf(out, "%s  %*s  %*s%s", time, DURATION_WIDTH, duration, value_width, value.number,
		*commands ? "  " : "");
	display_print(out, commands);
	fputc('\n', out);
	for (size_t i = 0; i < MIN(line->firing_count, MOST_FIRINGS_IN_A_TABLE); i++)
		put_firing(out, &line->firings[i], 2);
	if (line->firing_count > MOST_FIRINGS_IN_A_TABLE)
		fprintf(out, "  ! and %zu more\n", line->firing_count - MOST_FIRINGS_IN_A_TABLE);
}

static void put_table(FILE *out, const struct peak_report *report)
{
	int value_width = MAX(display_width(report->title), VALUE_WIDTH);
	char first[MOMENT_SIZE], last[MOMENT_SIZE];
	const char *separator = "(";
	unsigned statuses = 0;

	format_moment(first, report->first_ns, true);
	format_moment(last, report->last_ns, true);
	fputs(report->lines.len ? "Peaks of " : "No moment stands out in ", out);
	display_print(out, report->metric);
	fprintf(out, " from %s to %s\n", first, last);
	if (!report->lines.len)
		return;
	fprintf(out, "%-*s  %*s  %*s", display_width(first), "TIME", DURATION_WIDTH, "DURATION",
		value_width - display_width(report->title), "");
	display_print(out, report->title);
	fputs("  COMMANDS\n", out);
	vec_each(line, &report->lines) {
		put_table_line(out, report, line, value_width);
		statuses |= 1U << line->value.status;
		for (size_t i = 0; i < line->firing_count; i++)
			statuses |= 1U << line->firings[i].status;
	}
	for (enum ptop_status status = PTOP_SCALED; status < STATUS_COUNT; status++) {
		if (statuses & 1U << status) {
			fprintf(out, "%s%s %s", separator, status_mark(status),
				status_meaning(status));
			separator = "; ";
		}
	}
	fputs(*separator == ';' ? ")\n" : "", out);
}

/* Each rule is named once, however many rows it fired for. */
static void join_alerts(const struct peak_line *line, char *text)
{
	const char *named[MAX_RULES];
	size_t count = 0;

	*text = '\0';
	for (size_t i = 0; i < line->firing_count && count < MAX_RULES; i++) {
		size_t known = 0;

		while (known < count && strcmp(named[known], line->firings[i].alert) != 0)
			known++;
		if (known < count)
			continue;
		text_append(text, LIST_SIZE, "%s%s", count ? ";" : "", line->firings[i].alert);
		named[count++] = line->firings[i].alert;
	}
}

static void put_csv_line(FILE *out, const struct peak_report *report, const struct peak_line *line)
{
	char time[NUMBER_TEXT_SIZE], duration[NUMBER_TEXT_SIZE], value[NUMBER_TEXT_SIZE] = "";
	char list[LIST_SIZE];

	format_seconds(time, line->time_ns, 3);
	format_seconds(duration, line->duration_ns, 3);
	if (value_known(line->value))
		format_real(value, line->value.number);
	fprintf(out, "%s,%s,", time, duration);
	escape_csv(out, report->metric, ",");
	fprintf(out, ",%s,", value);
	join_commands(line, ";", list);
	escape_csv(out, list, ",");
	fputc(',', out);
	join_alerts(line, list);
	escape_csv(out, list, ",");
	format_seconds(time, line->highest_ns, 3);
	fprintf(out, ",%s,%s\r\n", time, status_name(line->value.status));
}

static void write_firing(struct json *json, const struct series_firing *firing)
{
	json_open(json, NULL, '{');
	json_string(json, "alert", firing->alert);
	json_seconds(json, "time", firing->time_ms * NS_PER_MS, 3);
	if (firing->pid)
		json_whole(json, "pid", (uint64_t)firing->pid);
	if (*firing->name)
		json_string(json, firing->pid ? "command" : "cgroup", firing->name);
	json_real(json, "value", firing->value);
	if (firing->status > PTOP_EXACT)
		json_string(json, "status", status_name(firing->status));
	json_close(json, '}');
}

static void put_json_line(FILE *out, const struct peak_report *report, const struct peak_line *line)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_seconds(&json, "time", line->time_ns, 3);
	json_seconds(&json, "duration", line->duration_ns, 3);
	json_string(&json, "metric", report->metric);
	json_real(&json, "value", value_known(line->value) ? line->value.number : JSON_NULL);
	json_open(&json, "commands", '[');
	for (size_t i = 0; i < line->command_count; i++)
		json_string(&json, NULL, line->commands[i]);
	json_close(&json, ']');
	json_string(&json, "status", status_name(line->value.status));
	json_seconds(&json, "highest_time", line->highest_ns, 3);
	json_open(&json, "fired", '[');
	for (size_t i = 0; i < line->firing_count; i++)
		write_firing(&json, &line->firings[i]);
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', out);
}

void print_peaks(FILE *out, const struct peak_report *report, enum frame_format format)
{
	if (format == FORMAT_TABLE) {
		put_table(out, report);
		return;
	}
	if (format == FORMAT_CSV)
		fputs("time,duration,metric,value,commands,alerts,highest_time,status\r\n", out);
	vec_each(line, &report->lines)
		(format == FORMAT_CSV ? put_csv_line : put_json_line)(out, report, line);
}
