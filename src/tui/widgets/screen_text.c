#include "tui/widgets/screen_text.h"

#include "output/new_file.h"
#include "tui/screen_buffer.h"

static void write_screen(FILE *file, const void *context)
{
	(void)context;
	screen_buffer_print(file);
}

char *screen_text_save(struct error *error)
{
	return new_file_save(&(struct new_file){ "ptop-screen", "txt", "the screen", write_screen },
			     error);
}
