#include "process/words.h"

#include "util/text.h"

/* Copies one word and steps past it. False if a quote is left open. */
static bool take_word(const char **text, char *word, bool *seems_shell)
{
	const char *at = *text;
	char quote = '\0';

	for (; *at && (quote || !is_space(*at)); at++) {
		if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (*at == '\\' && at[1] &&
			   (!quote || (quote == '"' && strchr("\"\\$`", at[1])))) {
			*word++ = *++at;
		} else {
			*seems_shell |= !quote && strchr("|&;<>$`", *at);
			*word++ = *at;
		}
	}
	*word = '\0';
	*text = at;
	return !quote;
}

bool words_split(struct words *words, const char *text, bool shell, struct error *error)
{
	char *word = xstrdup(text);
	bool closed = true;

	*words = (struct words){ .seems_shell = false };
	if (shell) {
		*vec_push(&words->list) = xstrdup("/bin/sh");
		*vec_push(&words->list) = xstrdup("-c");
		*vec_push(&words->list) = xstrdup(text);
	}
	for (const char *at = text; !shell && *at;) {
		if (is_space(*at)) {
			at++;
			continue;
		}
		closed = take_word(&at, word, &words->seems_shell);
		*vec_push(&words->list) = xstrdup(word);
	}
	free(word);
	if (!closed)
		return fail(error, "a quote is not closed in the command: %s", text);
	if (!words->list.len)
		return fail(error, "a command is empty (name a program in each)");
	vec_push(&words->list);
	return true;
}

void words_done(struct words *words)
{
	vec_each(word, &words->list)
		free(*word);
	vec_free(&words->list);
}
