#include "tui/widgets/screen_text.h"

#include <curses.h>
#include <stdlib.h>
#include <wchar.h>

#include "output/new_file.h"

/* The pens have already made the text safe, and fit for the locale. */
static void write_screen(FILE *file, const void *context)
{
	wchar_t *line = xcalloc((size_t)COLS + 1, sizeof(*line));

	(void)context;
	for (int y = 0; y < LINES; y++) {
		int length = mvinnwstr(y, 0, line, COLS);

		while (length > 0 && line[length - 1] == L' ')
			length--;
		line[length > 0 ? length : 0] = L'\0';
		fprintf(file, "%ls\n", line);
	}
	free(line);
}

char *screen_text_save(struct error *error)
{
	return new_file_save(&(struct new_file){ "ptop-screen", "txt", "the screen", write_screen },
			     error);
}
