#include "model/on_cpu.h"

void on_cpu_sum(struct rollup *sums, struct frame *frame, const struct tick *tick)
{
	const struct cpu_detail *detail = &tick->on_cpu;
	const struct reading *readings = detail->readings.items;

	rollup_clear(sums);
	vec_free(&frame->on_cpu.rows);
	frame->on_cpu.known = detail->known;
	frame->on_cpu.cpu = detail->cpu;
	for (size_t i = 0; detail->known && i < detail->samples.len; i++) {
		const struct sample *sample = &detail->samples.items[i];
		struct row row = { sample->kind };

		if (sample->kind == ROW_THREAD) {
			HASH_FIND(hh, frame->tasks, &sample->id, sizeof(sample->id), row.task);
			if (!row.task)
				continue;
		}
		struct figures *sum =
			&rollup_node(sums, frame->plan, row_key_of(&row), NULL, "")->figures;

		row.figures = sum;
		if (!sum->ran)
			*vec_push(&frame->on_cpu.rows) = row;
		sum->never_judged = sample->kind == ROW_IDLE;
		figures_add_readings(sum, frame->plan, &readings[i * tick->measures],
				     sample->core_index);
	}
	for (struct rollup_node *node = sums->nodes; node; node = node->hh.next)
		frame_finish_figures(frame, &node->figures, false, frame->summary.interval_ns);
}
