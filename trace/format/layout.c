#include "trace/format/layout.h"

#include "common/phrase.h"

#include <unistd.h>

int instr_path_in(char path[PATH_MAX], const char *directory, const char *name)
{
    struct instr_phrase phrase = instr_phrase_in(path, PATH_MAX);
    instr_phrase_add(&phrase, directory);
    instr_phrase_add(&phrase, "/");
    instr_phrase_add(&phrase, name);
    return instr_phrase_check(&phrase);
}

bool instr_directory_holds(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return instr_path_in(path, directory, name) == 0 && access(path, F_OK) == 0;
}

bool instr_is_sealed(const char *directory)
{
    return instr_directory_holds(directory, INSTR_ANCHOR_FILE) ||
           instr_directory_holds(directory, INSTR_PROFILE_FILE) ||
           instr_directory_holds(directory, INSTR_MEMORY_FILE);
}
