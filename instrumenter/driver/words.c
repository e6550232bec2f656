#include "instrumenter/driver/words.h"

#include "common/text.h"

#include <ctype.h>

void words_adopt(words *list, char *word)
{
    if (word)
        instr_vec_push(list, word);
}

void words_add_array(words *list, const char *const *array, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words_adopt(list, instr_strdup(array[i]));
}

void words_add_all(words *list, const words *more)
{
    words_add_array(list, (const char *const *)more->items, more->count);
}

static const char *split_one(words *list, const char *at)
{
    struct instr_text word = {0};
    char quote = 0;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1])
            instr_text_append(&word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            instr_text_append(&word, at, 1);
    }
    words_adopt(list, instr_text_take(&word));
    return at;
}

void words_split(words *list, const char *text)
{
    while (*text)
        text = isspace((unsigned char)*text) ? text + 1 : split_one(list, text);
}

void words_free(words *list)
{
    instr_vec_each (word, list)
        free(*word);
    instr_vec_free(list);
}
