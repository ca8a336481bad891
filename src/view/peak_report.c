#include "view/peak_report.h"

#include <math.h>

#include "util/text.h"
#include "view/datum.h"

/* A name is listed if it had at least this share of what the first had. */
#define LEAST_SHARE 0.1

struct name_share {
	char name[TASK_NAME_SIZE];
	double amount, cpu_ns;
	UT_hash_handle hh;
};

void name_shares_add(struct name_shares *shares, const struct frame *frame, struct ref column,
		     struct value total)
{
	shares->of_totals += value_known(total) ? total.number : 0;
	vec_each(row, &frame->rows) {
		if (row->kind != ROW_PROCESS && row->kind != ROW_UNATTRIBUTED)
			continue;
		struct value value = datum_of(frame, row, column).value;
		double amount = value_known(value) ? value.number : 0;
		struct name_share *share;

		if (amount == 0 && !row->figures->ran)
			continue;
		HASH_FIND_STR(shares->names, row_name(row), share);
		if (!share) {
			share = xcalloc(1, sizeof(*share));
			text_copy(share->name, sizeof(share->name), row_name(row));
			HASH_ADD_STR(shares->names, name, share);
		}
		share->amount += amount;
		share->cpu_ns += (double)row->figures->measures[INPUT_CPU_TIME].count.value;
		shares->of_rows += amount;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct name_share *a = *(struct name_share *const *)left;
	const struct name_share *b = *(struct name_share *const *)right;

	return a->amount != b->amount ? ORDER(b->amount, a->amount) : strcmp(a->name, b->name);
}

void name_shares_take(struct name_shares *shares, struct peak_line *line)
{
	/* The rows of a ratio do not add up to its total, so its names go by their CPU time. */
	bool adds_up = shares->of_rows > 0 &&
		       fabs(shares->of_rows - shares->of_totals) <= LEAST_SHARE * shares->of_rows;
	VEC(struct name_share *) sorted = { 0 };

	for (struct name_share *share = shares->names; share; share = share->hh.next) {
		share->amount = adds_up ? share->amount : share->cpu_ns;
		*vec_push(&sorted) = share;
	}
	HASH_CLEAR(hh, shares->names);
	vec_sort(&sorted, largest_first);
	vec_each(share, &sorted)
		if (line->command_count < MAX_PEAK_COMMANDS && (*share)->amount > 0 &&
		    (*share)->amount >= LEAST_SHARE * sorted.items[0]->amount)
			text_copy(line->commands[line->command_count++], TASK_NAME_SIZE,
				  (*share)->name);
	vec_each(share, &sorted)
		free(*share);
	vec_free(&sorted);
	*shares = (struct name_shares){ .names = NULL };
}
