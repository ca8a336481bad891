#include "profile/annotation.h"

struct annotation {
	struct annotated_text text;
};

struct annotation *annotation_start(const struct profile *profile, const struct function *function,
				    enum annotation_kind kind)
{
	struct annotation *annotation = xcalloc(1, sizeof(*annotation));

	(void)profile, (void)function;
	annotation->text.kind = kind;
	annotation->text.note = "this ptop cannot read source or instructions";
	return annotation;
}

void annotation_stop(struct annotation *annotation)
{
	free(annotation);
}

int annotation_fd(const struct annotation *annotation)
{
	(void)annotation;
	return -1;
}

const struct annotated_text *annotation_weigh(struct annotation *annotation,
					      const struct profile *profile)
{
	(void)profile;
	return &annotation->text;
}
