#include "output/doctor_json.h"

#include <math.h>

#include "doctor/report.h"
#include "output/json.h"
#include "util/clock.h"

static void write_number(struct json *json, const char *key, long number)
{
	json_real(json, key, number == UNKNOWN_NUMBER ? JSON_NULL : (double)number);
}

static void write_text(struct json *json, const char *key, const char *text)
{
	json_string(json, key, *text ? text : NULL);
}

static void write_facts(struct json *json, const struct facts *facts)
{
	write_text(json, "kernel", facts->release);
	write_text(json, "distribution", facts->distribution);
	write_text(json, "cpu", facts->cpu.name);
	write_text(json, "cpu_model", facts->cpu.id);
	json_open(json, "pmus", '[');
	for (unsigned i = 0; i < facts->pmu_count; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", facts->pmus[i].name);
		json_string(json, "kind", pmu_fact_kind(&facts->pmus[i]));
		json_whole(json, "units", facts->pmus[i].units);
		json_close(json, '}');
	}
	json_close(json, ']');
	write_number(json, "perf_event_paranoid", facts->paranoid);
	write_number(json, "nmi_watchdog", facts->nmi_watchdog);
	json_bool(json, "seccomp", facts->seccomp);
	json_open(json, "capabilities", '[');
	for (const struct capability *each = reported_capabilities; each->name; each++)
		if (facts_have_capability(facts, each->number))
			json_string(json, NULL, each->name);
	json_close(json, ']');
	json_open(json, "limits", '{');
	write_number(json, "open_files", facts->open_files);
	write_number(json, "locked_bytes", facts->locked_bytes);
	write_number(json, "perf_event_mlock_kb", facts->mlock_kb);
	write_number(json, "perf_event_max_sample_rate", facts->max_sample_rate);
	json_close(json, '}');
}

static void write_events(struct json *json, const struct examination *examination)
{
	json_open(json, "events", '[');
	for (size_t i = 0; i < examination->count; i++) {
		const struct examined *event = &examination->events[i];
		char reason[256];

		diagnose_reason(reason, sizeof(reason), examination, event);
		json_open(json, NULL, '{');
		json_string(json, "event", event->name);
		json_string(json, "status",
			    finding_name(diagnose_finding(examination, &event->proof)));
		json_string(json, "reason", reason);
		if (event->proof.finding == FOUND_OK && event->proof.mode == MODE_USER)
			json_string(json, "mode", "user");
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_reach(struct json *json, const struct examination *examination,
			const struct diagnosis *diagnosis)
{
	json_open(json, "engines", '{');
	json_string(json, "task", diagnosis->task_reach);
	json_string(json, "switch", examination->engines.switch_can_run ? "all" : "none");
	json_close(json, '}');
	json_string(json, "engine",
		    examination->engines.engine == ENGINE_SWITCH ? "switch" : "task");
	json_string(json, "engine_reason", examination->engines.reason);
	json_open(json, "views", '{');
	json_string(json, "tasks", diagnosis->task_reach);
	json_string(json, "cpus", examination->counts_cpus ? "all" : "none");
	json_string(json, "cgroups",
		    examination->counts_cpus && examination->facts.has_cgroups ? "all" : "none");
	json_close(json, '}');
}

static void write_changes(struct json *json, const changes *found)
{
	json_seconds(json, "time", clock_ns(CLOCK_REALTIME), 3);
	json_open(json, "changes", '[');
	vec_each(change, found) {
		json_open(json, NULL, '{');
		json_string(json, "what", change->what);
		json_string(json, "before", change->before);
		json_string(json, "after", change->after);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_machine(struct json *json, const struct examination *examination,
			  const struct diagnosis *diagnosis)
{
	json_string(json, "platform", diagnosis->platform->id);
	json_string(json, "container", diagnosis->container ? diagnosis->container->id : NULL);
	write_facts(json, &examination->facts);
	json_whole(json, "counters_at_once", examination->counters_at_once);
}

void print_examination(FILE *out, const struct examination *examination, const changes *found)
{
	struct json json = { .out = out };
	struct diagnosis diagnosis;

	diagnose(&diagnosis, examination);
	json_open(&json, NULL, '{');
	json_whole(&json, "version", 1);
	json_string(&json, "verdict", diagnosis.verdict);
	write_machine(&json, examination, &diagnosis);
	json_string(&json, "wakeup_events_0",
		    examination->wakeup == WAKEUP_HALF_FULL      ? "half_full"
		    : examination->wakeup == WAKEUP_EVERY_SAMPLE ? "every_sample"
								 : NULL);
	write_reach(&json, examination, &diagnosis);
	write_events(&json, examination);
	json_open(&json, "advice", '[');
	for (size_t i = 0; i < diagnosis.advice_count; i++) {
		const struct advice *advice = &diagnosis.advice[i];
		char text[1024];

		snprintf(text, sizeof(text), "%s%s%s", advice->text, advice->command ? "\n" : "",
			 advice->command ? advice->command : "");
		json_string(&json, NULL, text);
	}
	json_close(&json, ']');
	if (found)
		write_changes(&json, found);
	json_close(&json, '}');
	fputc('\n', out);
}

static void write_check(struct json *json, const struct check *check)
{
	json_open(json, NULL, '{');
	json_string(json, "event", quantity_name(check->quantity));
	json_string(json, "result", outcome_name(check->outcome));
	json_string(json, "with", basis_name(check->expected.basis));
	json_real(json, "expected",
		  check->expected.number > 0 ? round(check->expected.number) : JSON_NULL);
	json_real(json, "got", value_known(check->got) ? round(check->got.number) : JSON_NULL);
	json_real(json, "tolerance", round(100 * check->tolerance) / 100);
	json_string(json, "status", status_name(check->got.status));
	json_real(json, "coverage", check->got.coverage);
	json_close(json, '}');
}

static void write_run(struct json *json, const struct verified_run *run)
{
	json_open(json, NULL, '{');
	json_string(json, "engine", run->engine == ENGINE_SWITCH ? "switch" : "task");
	write_text(json, "core_type", run->core_type);
	json_bool(json, "hopping", run->hopping);
	json_bool(json, "multiplexed", run->multiplexed);
	json_whole(json, "attempts", run->attempts);
	json_open(json, "checks", '[');
	for (size_t i = 0; i < run->check_count; i++)
		write_check(json, &run->checks[i]);
	json_close(json, ']');
	json_close(json, '}');
}

void print_verification(FILE *out, const struct verification *verification,
			const struct examination *examination)
{
	struct json json = { .out = out };
	struct diagnosis diagnosis;
	char verdict[256];

	diagnose(&diagnosis, examination);
	verification_verdict(verdict, sizeof(verdict), verification);
	json_open(&json, NULL, '{');
	json_whole(&json, "version", 1);
	json_string(&json, "ptop", PTOP_VERSION);
	json_bool(&json, "verified", verification_passed(verification));
	json_string(&json, "verdict", verdict);
	write_machine(&json, examination, &diagnosis);
	json_open(&json, "runs", '[');
	vec_each(run, &verification->runs)
		write_run(&json, run);
	json_close(&json, ']');
	json_open(&json, "not_checked", '{');
	vec_each(omission, &verification->omissions)
		json_string(&json, omission->what, omission->reason);
	json_close(&json, '}');
	json_close(&json, '}');
	fputc('\n', out);
}
