#include "instrumenter/driver/words.h"

#include "common/path.h"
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

void words_add_once(words *list, const char *word)
{
    instr_vec_each (present, list)
        if (strcmp(*present, word) == 0)
            return;
    words_add(list, word);
}

void words_add_for_linker(words *list, const char *word)
{
    /* Only -Xlinker keeps a comma, but Flang lacks it. */
    if (strchr(word, ','))
        words_add(list, "-Xlinker", word);
    else
        words_adopt(list, instr_format("-Wl,%s", word));
}

void words_add_directories(words *list, const char *variable)
{
    char *search = instr_strdup(getenv(variable));
    for (char *rest = search; rest;) {
        const char *directory = strsep(&rest, ":");
        words_add(list, *directory ? directory : ".");
    }
    free(search);
}

static bool is_searched_by_loader(const char *directory)
{
    /* Debian links its MPIs into the loader's directories. RHEL's, below /usr/lib64, are not. */
    bool found = instr_starts_with_one_of(directory, "/usr/lib/ /lib/") ||
                 instr_is_one_of(directory, "/usr/lib /usr/lib64 /lib /lib64");
    words search = {0};
    words_add_directories(&search, "LD_LIBRARY_PATH");
    /* The program will be started from other directories too. */
    instr_vec_each (each, &search)
        found |= strcmp(*each, ".") != 0 && instr_path_is_same(*each, directory);
    words_free(&search);
    return found;
}

void words_add_run_path(words *list, const char *directory)
{
    if (is_searched_by_loader(directory))
        return;
    words_add_for_linker(list, "-rpath");
    words_add_for_linker(list, directory);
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
