/* A formula, whose value must be finite or unknown. */
#include "fuzz.h"

#include <math.h>

#include "model/formula.h"

static struct value look_up(size_t name, const void *context)
{
	(void)context;
	return (struct value){ (double)(name % 3) * 1e18, 1, PTOP_EXACT };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct formula formula = { 0 };
	struct error error;

	if (formula_parse(&formula, text, &error)) {
		struct value value = formula_evaluate(&formula, look_up, NULL);

		require(!value_known(value) || isfinite(value.number));
		free(formula_rewrite(text, NULL, NULL, &error));
	}
	formula_done(&formula);
	free(text);
	return 0;
}
