#include "store/sample_codec.h"

#include <limits.h>

#define CLOCK_STEP_NS 10000000U /* the resolution of the times in /proc */
#define MIN_BITS_SAVED 4        /* a rare shape costs about this many bits */
#define KIND_CODES 256

enum {
	TAG_KINDS = 1,
	TAG_IDS = 2,
	TAG_CORE_TYPES = 3,
	TAG_SHAPES = 4,
	TAG_CORE_INDEXES = 5,
	TAG_SOCKETS = 40,
};

/* A shape is one of these forms, plus the length in bits of the encoded number. */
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

/* The indexes in these two arrays are the codes that the format stores. */
static const enum row_kind kinds[] = { ROW_CPU,  ROW_PROCESS, ROW_THREAD,      ROW_CGROUP,
				       ROW_IDLE, ROW_OUTSIDE, ROW_UNATTRIBUTED };
static const enum ptop_status statuses[] = {
	PTOP_IDLE,        PTOP_EXACT,       PTOP_SCALED,     PTOP_PARTIAL, PTOP_UNDEFINED,
	PTOP_NOT_COUNTED, PTOP_UNMONITORED, PTOP_UNRELIABLE, PTOP_DENIED,  PTOP_NOT_SUPPORTED,
};

_Static_assert(ARRAY_LEN(statuses) == STATUS_COUNT, "a new status needs a code");

/* The state for writing or reading all of the readings of a tick. */
struct reading_coder {
	uint8_t *out; /* where the next low bits go, with room enough; NULL when reading */
	struct span in;
	uint64_t pending;
	unsigned pending_bits;
	bool malformed;
	uint8_t *shapes; /* written only with `out` */
	size_t samples;
	size_t next_index[KIND_CODES]; /* into shapes, which are sorted by kind */
	uint64_t time, running;        /* of the latest reading that had a time */
};

static void index_kinds(struct reading_coder *coder, struct span codes)
{
	size_t counts[KIND_CODES] = { 0 };

	coder->samples = codes.len;
	for (size_t i = 0; i < codes.len; i++)
		counts[codes.at[i]]++;
	for (size_t code = 1; code < KIND_CODES; code++)
		coder->next_index[code] = coder->next_index[code - 1] + counts[code - 1];
}

/* Writes or reads `count` bits, which must be at most 32. */
static uint64_t code_bits(struct reading_coder *coder, uint64_t bits, unsigned count)
{
	uint64_t mask = (UINT64_C(1) << count) - 1;

	if (coder->out) {
		coder->pending |= (bits & mask) << coder->pending_bits;
		for (coder->pending_bits += count; coder->pending_bits >= 8;
		     coder->pending_bits -= 8) {
			*coder->out++ = (uint8_t)coder->pending;
			coder->pending >>= 8;
		}
		return bits & mask;
	}
	for (; coder->pending_bits < count; coder->pending_bits += 8) {
		coder->malformed |= !coder->in.len;
		if (coder->malformed)
			return 0;
		coder->pending |= (uint64_t)*coder->in.at++ << coder->pending_bits;
		coder->in.len--;
	}
	bits = coder->pending & mask;
	coder->pending >>= count;
	coder->pending_bits -= count;
	return bits;
}

/* The top bit is always 1, so it is not stored. */
static uint64_t code_low_bits(struct reading_coder *coder, uint64_t number, unsigned length)
{
	if (length < 2)
		return length;
	unsigned low = length > 32 ? 32 : length - 1;
	uint64_t bits = code_bits(coder, number, low);

	bits |= code_bits(coder, number >> low, length - 1 - low) << low;
	return bits | UINT64_C(1) << (length - 1);
}

static unsigned length_of(uint64_t number)
{
	return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static void encode_number(struct reading_coder *coder, uint8_t *shape, uint64_t number,
			  uint64_t guess)
{
	uint64_t difference = zigzag(number - guess);
	unsigned form = SHAPE_PLAIN;

	if (length_of(difference) + MIN_BITS_SAVED < length_of(number)) {
		form = SHAPE_DIFFERENCE;
		number = difference;
	} else if (number && number % CLOCK_STEP_NS == 0) {
		form = SHAPE_CLOCK_STEPS;
		number /= CLOCK_STEP_NS;
	}
	*shape = (uint8_t)(form + length_of(number));
	code_low_bits(coder, number, length_of(number));
}

static uint64_t decode_number(struct reading_coder *coder, unsigned shape, uint64_t guess)
{
	uint64_t number = code_low_bits(coder, 0, shape % SHAPE_DIFFERENCE);

	coder->malformed |= shape >= SHAPE_END;
	return shape < SHAPE_DIFFERENCE    ? number
	       : shape < SHAPE_CLOCK_STEPS ? guess + unzigzag(number)
					   : number * CLOCK_STEP_NS;
}

static inline void code_part(struct reading_coder *coder, uint8_t *shape, uint64_t *number,
			     uint64_t guess)
{
	if (!coder->out)
		*number = *shape ? decode_number(coder, *shape, guess) : 0;
	else if (*number == guess && length_of(guess) > MIN_BITS_SAVED) /* as most times do */
		*shape = SHAPE_DIFFERENCE;
	else if (*number)
		encode_number(coder, shape, *number, guess);
}

static uint8_t code_of_status(enum ptop_status status)
{
	uint8_t code = 0;

	while (statuses[code] != status)
		code++;
	return code;
}

static void code_reading(struct reading_coder *coder, size_t measure, size_t index,
			 struct reading *reading)
{
	size_t stride = coder->samples;
	uint8_t *shapes = coder->shapes + measure * PART_COUNT * stride + index;

	if (!coder->out)
		reading->status = *shapes < STATUS_COUNT ? statuses[*shapes] : PTOP_UNMONITORED;
	else
		*shapes = code_of_status(reading->status);
	code_part(coder, &shapes[PART_ENABLED * stride], &reading->enabled, coder->time);
	code_part(coder, &shapes[PART_RUNNING * stride], &reading->running,
		  reading->enabled == coder->time ? coder->running : reading->enabled);
	if (reading->enabled) {
		coder->time = reading->enabled;
		coder->running = reading->running;
	}
	code_part(coder, &shapes[PART_RAW * stride], &reading->raw, coder->time);
	code_part(coder, &shapes[PART_UNWATCHED * stride], &reading->unwatched, coder->time);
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

static void put_sockets(bytes *out, const struct tick *tick)
{
	size_t opened = field_open(out, TAG_SOCKETS);

	for (size_t i = 0; i < tick->samples.len && tick->samples.items[i].kind == ROW_CPU; i++) {
		const struct sample *cpu = &tick->samples.items[i];

		put_varint(out, cpu->has_socket ? (uint64_t)cpu->socket + 1 : 0);
	}
	field_close(out, opened);
}

static void take_socket(struct sample *cpu, struct span *sockets)
{
	uint64_t number;

	cpu->has_socket = take_varint(sockets, &number) && number && number <= INT_MAX;
	cpu->socket = cpu->has_socket ? (int)(number - 1) : 0;
}

static void encode_readings(struct reading_coder *coder, bytes *low_bits, size_t index,
			    struct reading *readings, size_t measures, unsigned kept_inputs)
{
	coder->out = vec_extend(low_bits, measures * sizeof(*readings));
	for (size_t measure = 0, place = 0; measure < measures; measure++) {
		if (measure < INPUT_COUNT && !(kept_inputs & INPUT_BIT(measure)))
			continue;
		/* An empty reading's shapes are zero, as they are before anything is written. */
		if (!reading_is_empty(&readings[measure]))
			code_reading(coder, place, index, &readings[measure]);
		place++;
	}
	low_bits->len = (size_t)(coder->out - low_bits->items);
}

void samples_encode(bytes *out, bytes *low_bits, const struct tick *tick, unsigned kept_inputs)
{
	size_t kept = tick->measures - INPUT_COUNT + (size_t)__builtin_popcount(kept_inputs);
	uint64_t latest_ids[KIND_CODES] = { 0 };
	struct reading_coder coder = { .out = NULL };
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
	put_sockets(out, tick);
	opened = field_open(out, TAG_SHAPES);
	coder.shapes = vec_extend(out, tick->samples.len * kept * PART_COUNT);
	index_kinds(&coder, span_of(&codes));
	for (size_t i = 0; i < codes.len; i++) {
		size_t index = coder.next_index[codes.items[i]]++;

		encode_readings(&coder, low_bits, index, tick_readings(tick, i), tick->measures,
				kept_inputs);
	}
	if (coder.pending_bits)
		*vec_push(low_bits) = (uint8_t)coder.pending;
	field_close(out, opened);
	vec_free(&codes);
}

static void decode_readings(struct reading_coder *coder, size_t index,
			    const struct input_order *order, size_t counters,
			    struct reading *readings)
{
	struct reading dropped = { 0 };

	for (int input = 0; readings && input < INPUT_COUNT; input++)
		readings[input].status = PTOP_NOT_SUPPORTED;
	for (size_t i = 0; i < order->count + counters; i++) {
		bool is_input = i < order->count;
		size_t measure = is_input ? order->inputs[i] : INPUT_COUNT + i - order->count;
		bool kept = readings && (!is_input || measure < INPUT_COUNT);

		code_reading(coder, i, index, kept ? &readings[measure] : &dropped);
	}
}

/* Reads a CPU's core type. Fails if the CPU follows another kind of row: CPUs must come first. */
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
		    const struct input_order *order, size_t max_samples, struct decoding *decoding)
{
	struct span codes = find_field(message, TAG_KINDS).span;
	struct span ids = find_field(message, TAG_IDS).span;
	struct span core_types = find_field(message, TAG_CORE_TYPES).span;
	struct span shapes = find_field(message, TAG_SHAPES).span;
	struct span core_indexes = find_field(message, TAG_CORE_INDEXES).span;
	struct span sockets = find_field(message, TAG_SOCKETS).span;
	struct reading_coder coder = { .in = low_bits, .shapes = (uint8_t *)shapes.at };
	size_t counters = tick->measures - INPUT_COUNT;
	uint64_t latest_ids[KIND_CODES] = { 0 };

	if (codes.len > max_samples)
		return decoding_fail(decoding, "there are more figures than the limit");
	coder.malformed = shapes.len != codes.len * (order->count + counters) * PART_COUNT;
	index_kinds(&coder, codes);
	for (size_t i = 0; !coder.malformed && i < codes.len; i++) {
		uint8_t code = codes.at[i];
		struct reading *readings = NULL;
		uint64_t step;

		coder.malformed = !take_varint(&ids, &step);
		latest_ids[code] += unzigzag(step);
		/* A kind of row that this release does not know is skipped. */
		if (code < ARRAY_LEN(kinds)) {
			struct sample sample = {
				.kind = kinds[code],
				.id = latest_ids[code],
				.core_index = i < core_indexes.len ? core_indexes.at[i] : 0,
			};

			coder.malformed |= sample.core_index >= MAX_CORE_PMUS;
			coder.malformed |= sample.kind == ROW_CPU &&
					   !describe_cpu(&sample, tick, &core_types, decoding);
			if (sample.kind == ROW_CPU)
				take_socket(&sample, &sockets);
			readings = tick_add_sample(tick, sample);
		}
		decode_readings(&coder, coder.next_index[code]++, order, counters, readings);
	}
	if (coder.malformed)
		decoding_fail(decoding, "the samples are malformed");
	return !decoding->fault;
}
