/* A command line under construction. All zeros is an empty one. It owns its words. */
#pragma once

#include "common/vec.h"

typedef INSTR_VEC(char *) words;

/** Appends copies. NULL is skipped. */
#define words_add(list, ...)                             \
    words_add_array(list, (const char *[]){__VA_ARGS__}, \
                    sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))
void words_add_array(words *list, const char *const *array, size_t count);
void words_add_all(words *list, const words *more);

/** Appends a word that the caller allocated. */
void words_adopt(words *list, char *word);

/** Appends a copy, unless the list has that word. */
void words_add_once(words *list, const char *word);

/** Appends what makes a compiler pass `word` to the linker. A path so escapes any -x. */
void words_add_for_linker(words *list, const char *word);

/** The same for a run path, unless the directory is the system's or in LD_LIBRARY_PATH. */
void words_add_run_path(words *list, const char *directory);

/** Appends the directories of a variable such as PATH, where an empty one is the current one. */
void words_add_directories(words *list, const char *variable);

/** Appends the words of `text`, with the quotes and backslashes of a compiler's response file. */
void words_split(words *list, const char *text);

void words_free(words *list);
