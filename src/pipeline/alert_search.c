#include "pipeline/alert_search.h"

#include <sys/param.h>

#include "util/clock.h"
#include "view/firing_text.h"

void alert_search_init(struct alert_search *search, struct alert_log *log, struct byte_store *store,
		       const struct replan *replan, const struct tick_filter *filter)
{
	*search = (struct alert_search){
		.log = log, .store = store, .filter = filter, .tries_rules = replan->config
	};
	log->recording = recording_new(store);
	log->store = store;
	log->searching = true;
	if (search->tries_rules)
		replay_source_init(&search->trial, store, replan,
				   (struct model_options){ .totals = TOTALS_NONE });
	search->trial.filter = filter;
}

void alert_search_done(struct alert_search *search)
{
	if (search->trial.recording)
		replay_source_done(&search->trial);
	recording_free(search->log->recording);
	alert_log_clear(search->log);
	*search->log = (struct alert_log){ .recording = NULL };
}

/* False at the end of the store. Rules that turn out not to be there need no more frames. */
static bool judge_frame(struct alert_search *search)
{
	struct pipeline *pipeline = &search->trial.pipeline;
	struct alert_log *log = search->log;

	if (!pipeline_step(pipeline))
		return false;
	struct fired firings = { .firings = pipeline->frame->fired.firings };

	log->rules = pipeline->frame->plan->rules.len;
	*log->trouble.text = '\0';
	for (size_t i = 0; i < log->rules; i++)
		rule_explain_lack(pipeline->frame, i, &log->trouble);
	search->tries_rules = log->rules || search->trial.replan_failed;
	alert_log_add(log, &firings, 0);
	return true;
}

static bool is_chosen(const struct tick_filter *filter, const struct firing *firing)
{
	bool chosen = !filter->pid_count || firing->scope != RULE_TASK;

	for (size_t i = 0; i < filter->pid_count; i++)
		chosen |= filter->pids[i] == firing->pid;
	return chosen;
}

static void add_chosen(struct alert_search *search, const struct fired *fired, uint64_t record_at)
{
	vec_each(firing, &fired->firings)
		if (is_chosen(search->filter, firing))
			alert_log_add(search->log, &(struct fired){ .firings = { firing, 1 } }, 0);
	vec_each(profile, &fired->profiles)
		if (is_chosen(search->filter, &profile->firing))
			alert_log_add(search->log, &(struct fired){ .profiles = { profile, 1 } },
				      record_at);
}

/* Only the records of alerts are unpacked. If rules are tried, judge_frame gives the firings. */
static bool read_header(struct alert_search *search)
{
	struct byte_store *store = search->store;
	struct record_header record;
	struct fired fired = { 0 };

	if (!byte_store_find_record(store, MAX(search->offset, store->begin), store->end,
				    &record) ||
	    record_end(&record) > store->end)
		return false;
	search->offset = record_end(&record);
	if ((record.kind == RECORD_PROFILE ||
	     (record.kind == RECORD_FIRINGS && !search->tries_rules)) &&
	    recording_read_alerts(search->log->recording, &record, &fired))
		add_chosen(search, &fired, record.offset);
	fired_clear(&fired);
	return true;
}

void alert_search_step(struct alert_search *search, uint64_t deadline)
{
	bool more = search->searched_end != search->store->end;

	while (more && now_ns() < deadline && search->tries_rules && judge_frame(search))
		continue;
	while (more && now_ns() < deadline)
		more = read_header(search);
	if (!more)
		search->searched_end = search->store->end;
	search->log->searching = more;
}
