/* Random ticks through a recording and back, whole and spoilt. */
#include "unit.h"

#include "config/planner.h"
#include "output/frames.h"
#include "store/compressor.h"
#include "store/payload.h"
#include "store/plan_codec.h"
#include "store/recorder.h"
#include "store/recording.h"
#include "util/clock.h"
#include "view/moment.h"

#define FRAMES 150
#define SLOTS 12
#define ROOMY (16U << 20)

static const struct model_options model_options = { .fold_exited = true, .keep_totals = true };

struct world {
	uint64_t seed, next_id;
	struct config *config;
	struct plan *plan;
	struct about about;
	struct model *model;
	struct tick tick;
	const struct frame *frame;
	uint64_t processes[SLOTS]; /* each has one thread, with the next id */
};

static void choose_plan(struct world *world, const char *screen)
{
	struct error error;

	plan_free(world->plan);
	world->plan = plan_new(
		world->config,
		&(struct plan_request){ screen, .scopes = ALL_SCOPES, .headlines = true }, &error);
	assert_non_null(world->plan);
	model_forget_totals(world->model);
	world->about.plan_number++;
}

static void world_init(struct world *world)
{
	struct error error;

	*world = (struct world){ 20260301, 1, config_from_text("test", "", &error),
				 .model = model_new(&model_options) };
	choose_plan(world, "overview");
}

static void world_done(struct world *world)
{
	tick_done(&world->tick);
	model_free(world->model);
	plan_free(world->plan);
	config_free(world->config);
}

/* Of any length in bits, and often one of the forms that have a short code. */
static uint64_t any_number(uint64_t *seed, uint64_t near)
{
	switch (random_below(seed, 6)) {
	case 0:
		return near;
	case 1:
		return near + random_below(seed, 200) - 100;
	case 2:
		return random_below(seed, 100) * 10 * NS_PER_MS;
	case 3:
		return UINT64_MAX;
	default:
		return random_below(seed, UINT64_MAX) >> random_below(seed, 64);
	}
}

static void add_sample(struct world *world, struct sample sample)
{
	struct reading *readings = tick_add_sample(&world->tick, sample);
	uint64_t *seed = &world->seed, time = random_below(seed, NS_PER_S);

	for (size_t i = 0; i < world->tick.measures; i++)
		readings[i] = (struct reading){
			any_number(seed, time), any_number(seed, time), any_number(seed, time),
			random_below(seed, 4) ? 0 : any_number(seed, time),
			random_below(seed, 4) ? PTOP_EXACT
					      : (enum ptop_status)random_below(seed, STATUS_COUNT)
		};
}

static void run_process(struct world *world, int slot)
{
	uint64_t *seed = &world->seed, *id = &world->processes[slot];
	struct task_info info = {
		.pid = 100 + slot,
		.tid = 100 + slot,
		.ppid = (pid_t)random_below(seed, 112),
		.uid = (uid_t)slot % 2,
		.user = slot % 2 ? "one" : "zero",
		.rss_bytes = any_number(seed, 4096),
		.state = 'R',
		.denied = !random_below(seed, 20),
		.gone = !random_below(seed, 8),
	};

	if (!*id)
		*id = world->next_id += 2;
	info.id = *id;
	snprintf(info.name, sizeof(info.name), "name %d", (int)random_below(seed, 3));
	info.cmdline = random_below(seed, 2) ? NULL : xasprintf("line %d", (int)(*seed % 3));
	tick_add_task(&world->tick, &info);
	add_sample(world, (struct sample){ ROW_PROCESS, *id });
	info = (struct task_info){ .id = *id + 1,
				   .process_id = *id,
				   .pid = info.pid,
				   .tid = info.pid,
				   .gone = info.gone };
	tick_add_task(&world->tick, &info);
	add_sample(world, (struct sample){ ROW_THREAD, *id + 1 });
	*id = info.gone ? 0 : *id;
}

static void world_step(struct world *world, uint64_t number)
{
	struct tick *tick = &world->tick;

	if (number == FRAMES / 2)
		choose_plan(world, "software");
	tick_reset(tick, world->plan);
	tick->summary = (struct tick_summary){ number * NS_PER_S, 5,
					       NS_PER_S,          number,
					       "switch",          "why",
					       "brief",           .some_unseen = number % 7 == 0 };
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t i = 0; i < world->plan->counters.len; i++)
			*vec_push(&tick->counters[scope]) =
				(struct counter_state){ i == number % 9 ? PTOP_DENIED : PTOP_EXACT,
							number % 3, number % 2 };
	add_sample(world, (struct sample){ ROW_CPU, 0, "P" });
	add_sample(world, (struct sample){ ROW_CPU, 7, "E" });
	for (int slot = 0; slot < SLOTS; slot++)
		if (!random_below(&world->seed, 3))
			run_process(world, slot);
	for (uint64_t id = 1; id < 3 + number / 20 % 2; id++) {
		*vec_push(&tick->cgroups) =
			(struct cgroup_note){ id, id - 1, xasprintf("/%d", (int)id) };
		add_sample(world, (struct sample){ ROW_CGROUP, id });
	}
	/* A list too long to repeat, which loses cgroups anywhere and gains them at its end. */
	for (uint64_t id = 10; number > FRAMES / 3 && id < 40 + number; id++)
		if (id % 3 ? id + 5 > number : id % 7 != number % 7)
			*vec_push(&tick->cgroups) =
				(struct cgroup_note){ id, 1, xasprintf("/1/service-%d", (int)id) };
	add_sample(world, (struct sample){ ROW_UNATTRIBUTED, 0 });
	world->frame = model_apply(world->model, world->plan, tick);
}

/* Every view, in every format. */
static char *print(const struct frame *frame)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < 4; i++) {
		struct view_options view = { i == 0 ? SCOPE_CPU : SCOPE_TASK, .cgroups = i == 1,
					     .fold_exited = i == 2, .threads = i == 3,
					     .tree = i == 3 };
		struct listing listing = { 0 };
		struct printing printing = { out, frame, &listing, &view, true, "" };

		listing_build(&listing, frame, &view);
		print_json(&printing);
		print_csv(&printing);
		print_table(&printing);
		listing_done(&listing);
	}
	fclose(out);
	return text;
}

static char *printed[FRAMES + 1];

static void record_world(struct byte_store *store, size_t budget)
{
	struct recorder *recorder = recorder_new((struct recorder_options){ budget / 6 });
	struct world world;

	world_init(&world);
	byte_store_init_memory(store, budget);
	for (uint64_t number = 1; number <= FRAMES; number++) {
		world_step(&world, number);
		byte_store_append(store,
				  recorder_add(recorder, &world.about, world.frame, &world.tick),
				  UINT64_MAX);
		printed[number] = printed[number] ? printed[number] : print(world.frame);
	}
	recorder_free(recorder);
	world_done(&world);
}

static void expect_frames(struct recording *recording, uint64_t first, uint64_t last)
{
	struct model *model = model_new(&model_options);

	for (uint64_t number = first; number <= last; number++) {
		const struct recorded_tick *recorded = recording_next(recording, UINT64_MAX);

		assert_non_null(recorded);
		if (recorded->new_plan)
			model_forget_totals(model);
		char *text = print(model_apply(model, recorded->plan, recorded->tick));

		assert_int_equal(recorded->tick->number, number);
		assert_string_equal(text, printed[number]);
		free(text);
	}
	assert_null(recording_take_damage(recording).cause);
	model_free(model);
}

TEST(frames_come_back_the_same_in_order_and_from_anywhere)
{
	struct byte_store store;

	record_world(&store, ROOMY);
	struct recording *recording = recording_new(&store);

	expect_frames(recording, 1, FRAMES);
	assert_null(recording_next(recording, UINT64_MAX));
	for (uint64_t number = FRAMES; number; number--) {
		assert_int_equal(byte_store_frame_at(&store, number * NS_PER_S - 5), number);
		recording_seek(recording, number);
		expect_frames(recording, number, number);
	}
	recording_free(recording);
	byte_store_done(&store);
}

TEST(a_history_keeps_its_budget_and_its_newest_frames)
{
	struct byte_store store;

	record_world(&store, 100000);
	struct recording *recording = recording_new(&store);
	struct extent extent = byte_store_extent(&store);

	assert_int_equal(store.capacity, 100000);
	assert_in_range(store.end - extent.first.offset, 60000, 100000);
	assert_in_range(extent.first.number, 2, FRAMES - 5);
	assert_int_equal(extent.last.number, FRAMES);
	recording_seek(recording, extent.first.number);
	expect_frames(recording, extent.first.number, FRAMES);
	recording_free(recording);
	byte_store_done(&store);
}

TEST(a_lost_revision_costs_only_the_cgroups_until_the_next_key)
{
	struct record_header record = { 0 };
	const struct recorded_tick *recorded;
	struct byte_store store;
	uint64_t frames = 0, without = 0;

	if (!compressor_has_zstd)
		skip(); /* Only zstd's checksum shows that a payload is damaged. */
	record_world(&store, ROOMY);
	while (record.kind != RECORD_REVISION)
		assert_true(byte_store_find_record(&store, record.offset + 1, store.end, &record));
	store.memory[record_end(&record) - 1] ^= 1;
	struct recording *recording = recording_new(&store);

	while ((recorded = recording_next(recording, UINT64_MAX))) {
		assert_int_equal(recorded->tick->number, ++frames);
		if (!recorded->tick->cgroups.len)
			assert_int_equal(frames, record.number + without++);
	}
	assert_int_equal(frames, FRAMES);
	assert_in_range(without, 1, 60);
	assert_non_null(recording_take_damage(recording).cause);
	recording_free(recording);
	byte_store_done(&store);
}

static void spoil(bytes *copy, const bytes *sound, uint64_t *seed, bool wanted)
{
	copy->len = 0;
	put_bytes(copy, span_of(sound));
	for (uint64_t left = wanted ? 1 + random_below(seed, 3) : 0; left; left--)
		copy->items[random_below(seed, copy->len)] ^= (uint8_t)(1 << random_below(seed, 8));
}

/* Anyone can give spoilt content a right checksum. */
TEST(spoilt_payloads_are_refused_or_shown_safely)
{
	bytes key = { 0 }, frame = { 0 }, cgroups = { 0 }, copy = { 0 };
	struct model *model = model_new(&model_options);
	struct decoding decoding = { NULL };
	task_list base = { 0 };
	struct tick tick = { 0 };
	struct world world;
	int shown = 0, refused = 0;

	world_init(&world);
	for (uint64_t number = 1; number < 5; number++)
		world_step(&world, number);
	bytes plan = { 0 };

	plan_encode(&plan, world.frame->plan);
	payload_put_key_start(&key, &world.about, world.frame, span_of(&plan));
	vec_free(&plan);
	cgroups_encode(&cgroups, &world.tick);
	payload_put_tables(&key, world.frame, span_of(&cgroups));
	task_list_copy(&base, world.frame);
	world_step(&world, 5);
	payload_put_frame(&frame, world.frame, &world.tick, &base, span_of(&cgroups),
			  &(struct cgroup_base){ .revision = 0 });
	for (uint64_t round = 1; round <= 1500; round++) {
		spoil(&copy, &key, &world.seed, round % 2);
		struct key_payload *read = payload_read_key(span_of(&copy), &decoding);

		spoil(&copy, &frame, &world.seed, round % 2 == 0);
		if (read && payload_read_frame(&tick, span_of(&copy), read, &decoding)) {
			tick.number = round;
			free(print(model_apply(model, read->plan, &tick)));
			model_forget_totals(model);
			shown++;
		} else {
			assert_non_null(decoding.fault);
			refused++;
		}
		key_payload_free(read);
	}
	assert_true(shown > 100 && refused > 100);
	task_list_clear(&base);
	vec_free(&base);
	vec_free(&key);
	vec_free(&frame);
	vec_free(&cgroups);
	vec_free(&copy);
	tick_done(&tick);
	decoding_done(&decoding);
	model_free(model);
	world_done(&world);
}

TEST(times_are_read_as_people_type_them)
{
	enum {
		START = 1772409000, /* 2026-03-01 23:50:00 UTC */
		NOW = START + 900,
		END = START + 3600
	};
	static const struct {
		const char *text;
		uint64_t seconds;
	} cases[] = {
		{ "start", START },        { "END", END },
		{ "23:55", START + 300 },  { "0:10:30", START + 1230 },
		{ "23:00", START - 3000 }, { "2026-03-02 00:00", START + 600 },
		{ "-5m", NOW - 300 },      { "+1h30s", NOW + 3630 },
		{ "90", START + 90 },
	};
	struct moments known = { START * NS_PER_S, END * NS_PER_S, NOW * NS_PER_S };
	struct error error;
	uint64_t time_ns;

	setenv("TZ", "UTC", 1);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_true(parse_moment(cases[i].text, known, &time_ns, &error));
		assert_int_equal(time_ns, cases[i].seconds * NS_PER_S);
	}
	assert_false(parse_moment("25:00", known, &time_ns, &error));
	assert_false(parse_moment("-", known, &time_ns, &error));
	assert_false(parse_moment("5 minutes", known, &time_ns, &error));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_come_back_the_same_in_order_and_from_anywhere),
		cmocka_unit_test(a_lost_revision_costs_only_the_cgroups_until_the_next_key),
		cmocka_unit_test(a_history_keeps_its_budget_and_its_newest_frames),
		cmocka_unit_test(spoilt_payloads_are_refused_or_shown_safely),
		cmocka_unit_test(times_are_read_as_people_type_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
