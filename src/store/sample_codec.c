#include "store/sample_codec.h"

#define CLOCK_STEP_NS 10000000U /* of the times in /proc */
#define WORTHWHILE_BITS 4       /* an unusual shape costs about this much itself */
#define KIND_CODES 256

enum {
	TAG_KINDS = 1,
	TAG_IDS = 2,
	TAG_CORE_TYPES = 3,
	TAG_SHAPES = 4,
	TAG_CORE_INDEXES = 5,
};

/* A shape is one of these, plus the length in bits of the number that follows from it. */
enum {
	SHAPE_PLAIN = 0,
	SHAPE_DIFFERENCE = 65,
	SHAPE_CLOCK_STEPS = 130,
	SHAPE_END = 195,
};

enum part {
	PART_STATUS,
	PART_ENABLED,
	PART_RUNNING,
	PART_RAW,
	PART_UNWATCHED,
	PART_COUNT
};

/* The places in these two lists are the format's codes. */
static const enum row_kind kinds[] = { ROW_CPU,  ROW_PROCESS, ROW_THREAD,      ROW_CGROUP,
				       ROW_IDLE, ROW_OUTSIDE, ROW_UNATTRIBUTED };
static const enum ptop_status statuses[] = {
	PTOP_IDLE,        PTOP_EXACT,       PTOP_SCALED,     PTOP_PARTIAL, PTOP_UNDEFINED,
	PTOP_NOT_COUNTED, PTOP_UNMONITORED, PTOP_UNRELIABLE, PTOP_DENIED,  PTOP_NOT_SUPPORTED,
};

_Static_assert(ARRAY_LEN(statuses) == STATUS_COUNT, "a new status needs a code");

/* Walks the readings in either direction. */
struct walk {
	bytes *out; /* for the low bits; NULL when reading */
	struct span in;
	uint64_t pending;
	unsigned pending_bits;
	bool broken;
	uint8_t *shapes; /* written only with `out` */
	size_t samples;
	size_t next_place[KIND_CODES]; /* within a column, where samples of one kind stand together
					*/
	uint64_t time, running;        /* of the latest reading that had a time */
};

static void place_kinds(struct walk *walk, struct span codes)
{
	size_t counts[KIND_CODES] = { 0 };

	walk->samples = codes.len;
	for (size_t i = 0; i < codes.len; i++)
		counts[codes.at[i]]++;
	for (size_t code = 1; code < KIND_CODES; code++)
		walk->next_place[code] = walk->next_place[code - 1] + counts[code - 1];
}

/* At most 32 at a time. */
static uint64_t move_bits(struct walk *walk, uint64_t bits, unsigned count)
{
	uint64_t mask = (UINT64_C(1) << count) - 1;

	if (walk->out) {
		walk->pending |= (bits & mask) << walk->pending_bits;
		for (walk->pending_bits += count; walk->pending_bits >= 8;
		     walk->pending_bits -= 8) {
			*vec_push(walk->out) = (uint8_t)walk->pending;
			walk->pending >>= 8;
		}
		return bits & mask;
	}
	for (; walk->pending_bits < count; walk->pending_bits += 8) {
		walk->broken |= !walk->in.len;
		if (walk->broken)
			return 0;
		walk->pending |= (uint64_t)*walk->in.at++ << walk->pending_bits;
		walk->in.len--;
	}
	bits = walk->pending & mask;
	walk->pending >>= count;
	walk->pending_bits -= count;
	return bits;
}

/* The top bit goes without saying. */
static uint64_t move_number(struct walk *walk, uint64_t number, unsigned length)
{
	if (length < 2)
		return length;
	unsigned low = length > 32 ? 32 : length - 1;
	uint64_t bits = move_bits(walk, number, low);

	bits |= move_bits(walk, number >> low, length - 1 - low) << low;
	return bits | UINT64_C(1) << (length - 1);
}

static unsigned length_of(uint64_t number)
{
	return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static void encode_number(struct walk *walk, uint8_t *shape, uint64_t number, uint64_t guess)
{
	uint64_t difference = zigzag(number - guess);
	unsigned form = SHAPE_PLAIN;

	if (length_of(difference) + WORTHWHILE_BITS < length_of(number)) {
		form = SHAPE_DIFFERENCE;
		number = difference;
	} else if (number && number % CLOCK_STEP_NS == 0) {
		form = SHAPE_CLOCK_STEPS;
		number /= CLOCK_STEP_NS;
	}
	*shape = (uint8_t)(form + length_of(number));
	move_number(walk, number, length_of(number));
}

static uint64_t decode_number(struct walk *walk, unsigned shape, uint64_t guess)
{
	uint64_t number = move_number(walk, 0, shape % SHAPE_DIFFERENCE);

	walk->broken |= shape >= SHAPE_END;
	return shape < SHAPE_DIFFERENCE    ? number
	       : shape < SHAPE_CLOCK_STEPS ? guess + unzigzag(number)
					   : number * CLOCK_STEP_NS;
}

static void walk_number(struct walk *walk, uint8_t *shape, uint64_t *number, uint64_t guess)
{
	if (walk->out)
		encode_number(walk, shape, *number, guess);
	else
		*number = decode_number(walk, *shape, guess);
}

static void walk_reading(struct walk *walk, size_t measure, size_t place, struct reading *reading)
{
	size_t stride = walk->samples;
	uint8_t *shapes = walk->shapes + measure * PART_COUNT * stride + place;

	if (!walk->out)
		reading->status = *shapes < STATUS_COUNT ? statuses[*shapes] : PTOP_UNMONITORED;
	while (walk->out && statuses[*shapes] != reading->status)
		++*shapes;
	walk_number(walk, &shapes[PART_ENABLED * stride], &reading->enabled, walk->time);
	walk_number(walk, &shapes[PART_RUNNING * stride], &reading->running,
		    reading->enabled == walk->time ? walk->running : reading->enabled);
	if (reading->enabled) {
		walk->time = reading->enabled;
		walk->running = reading->running;
	}
	walk_number(walk, &shapes[PART_RAW * stride], &reading->raw, walk->time);
	walk_number(walk, &shapes[PART_UNWATCHED * stride], &reading->unwatched, walk->time);
}

static uint8_t code_of_kind(enum row_kind kind)
{
	uint8_t code = 0;

	while (code < ARRAY_LEN(kinds) && kinds[code] != kind)
		code++;
	return code;
}

/* The field is left out unless the CPU is hybrid. */
static void put_core_indexes(bytes *out, const struct tick *tick)
{
	bool any = false;

	vec_each(sample, &tick->samples)
		any |= sample->core_index;
	if (!any)
		return;
	size_t opened = field_open(out, TAG_CORE_INDEXES);

	vec_each(sample, &tick->samples)
		*vec_push(out) = sample->core_index;
	field_close(out, opened);
}

void samples_encode(bytes *out, bytes *low_bits, const struct tick *tick)
{
	uint64_t latest_ids[KIND_CODES] = { 0 };
	struct walk walk = { .out = low_bits };
	bytes codes = { 0 };
	size_t opened = field_open(out, TAG_IDS);

	vec_each(sample, &tick->samples) {
		uint8_t code = code_of_kind(sample->kind);

		*vec_push(&codes) = code;
		put_varint(out, zigzag(sample->id - latest_ids[code]));
		latest_ids[code] = sample->id;
	}
	field_close(out, opened);
	put_bytes_field(out, TAG_KINDS, span_of(&codes));
	opened = field_open(out, TAG_CORE_TYPES);
	vec_each(sample, &tick->samples) {
		if (sample->kind != ROW_CPU)
			continue;
		struct span type =
			text_span(sample->core_type ? sample->core_type : "", MAX_RECORDED_NAME);

		put_varint(out, type.len);
		put_bytes(out, type);
	}
	field_close(out, opened);
	put_core_indexes(out, tick);
	opened = field_open(out, TAG_SHAPES);
	walk.shapes = vec_extend(out, tick->readings.len * PART_COUNT);
	place_kinds(&walk, span_of(&codes));
	for (size_t i = 0; i < codes.len; i++) {
		size_t place = walk.next_place[codes.items[i]]++;

		for (size_t measure = 0; measure < tick->measures; measure++)
			walk_reading(&walk, measure, place, &tick_readings(tick, i)[measure]);
	}
	move_bits(&walk, 0, 7);
	field_close(out, opened);
	vec_free(&codes);
}

static void decode_readings(struct walk *walk, size_t place, const struct input_order *order,
			    size_t counters, struct reading *readings)
{
	struct reading dropped = { 0 };

	for (int input = 0; readings && input < INPUT_COUNT; input++)
		readings[input].status = PTOP_NOT_SUPPORTED;
	for (size_t i = 0; i < order->count + counters; i++) {
		bool is_input = i < order->count;
		size_t measure = is_input ? order->inputs[i] : INPUT_COUNT + i - order->count;
		bool kept = readings && (!is_input || measure < INPUT_COUNT);

		walk_reading(walk, i, place, kept ? &readings[measure] : &dropped);
	}
}

/* CPUs come first, as every reader of frames expects. */
static bool describe_cpu(struct sample *sample, const struct tick *tick, struct span *core_types,
			 struct decoding *decoding)
{
	struct span type;
	uint64_t length;

	if (!take_varint(core_types, &length) || !take_bytes(core_types, length, &type))
		return false;
	sample->core_type = length ? decoding_intern(decoding, type) : NULL;
	return sample->id <= MAX_RECORDED_CPU && tick->samples.len <= MAX_RECORDED_CPU &&
	       (!tick->samples.len || tick->samples.items[tick->samples.len - 1].kind == ROW_CPU);
}

bool samples_decode(struct tick *tick, struct span message, struct span low_bits,
		    const struct input_order *order, size_t most_samples, struct decoding *decoding)
{
	struct span codes = find_field(message, TAG_KINDS).span;
	struct span ids = find_field(message, TAG_IDS).span;
	struct span core_types = find_field(message, TAG_CORE_TYPES).span;
	struct span shapes = find_field(message, TAG_SHAPES).span;
	struct span core_indexes = find_field(message, TAG_CORE_INDEXES).span;
	struct walk walk = { .in = low_bits, .shapes = (uint8_t *)shapes.at };
	size_t counters = tick->measures - INPUT_COUNT;
	uint64_t latest_ids[KIND_CODES] = { 0 };

	if (codes.len > most_samples)
		return decoding_fail(decoding, "there are more figures than the limit");
	walk.broken = shapes.len != codes.len * (order->count + counters) * PART_COUNT;
	place_kinds(&walk, codes);
	for (size_t i = 0; !walk.broken && i < codes.len; i++) {
		uint8_t code = codes.at[i];
		struct reading *readings = NULL;
		uint64_t step;

		walk.broken = !take_varint(&ids, &step);
		latest_ids[code] += unzigzag(step);
		/* A later release's kind of row is passed over. */
		if (code < ARRAY_LEN(kinds)) {
			struct sample sample = {
				.kind = kinds[code],
				.id = latest_ids[code],
				.core_index = i < core_indexes.len ? core_indexes.at[i] : 0,
			};

			walk.broken |= sample.core_index >= MAX_CORE_PMUS;
			walk.broken |= sample.kind == ROW_CPU &&
				       !describe_cpu(&sample, tick, &core_types, decoding);
			readings = tick_add_sample(tick, sample);
		}
		decode_readings(&walk, walk.next_place[code]++, order, counters, readings);
	}
	if (walk.broken)
		decoding_fail(decoding, "the samples are malformed");
	return !decoding->fault;
}
