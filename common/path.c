#include "common/path.h"

#include "common/alloc.h"
#include "common/entries.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *instr_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *instr_path_directory(const char *path)
{
    char *copy = instr_strdup(path);
    char *directory = instr_strdup(dirname(copy));
    free(copy);
    return directory;
}

char *instr_path_join(const char *directory, const char *name)
{
    if (name[0] == '/' || directory[0] == '\0' || strcmp(directory, ".") == 0)
        return instr_strdup(name);
    return instr_format("%s%s%s", directory, instr_ends_with(directory, "/") ? "" : "/", name);
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !instr_path_is_directory(path);
}

char *instr_path_find_program(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program) ? instr_strdup(program) : NULL;

    const char *search = getenv("PATH");
    for (const char *at = search ? search : "/usr/bin:/bin";; at++) {
        int length = (int)strcspn(at, ":");
        char *path =
            length ? instr_format("%.*s/%s", length, at, program) : instr_format("./%s", program);
        if (is_program(path))
            return path;
        free(path);
        at += length;
        if (!*at)
            return NULL;
    }
}

bool instr_path_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool instr_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool instr_path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool instr_path_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Reads the directory by the system call, since opendir() uses the heap. */
static int remove_at(int parent, const char *name);

static bool remove_entry(int directory, const char *name, void *unused)
{
    (void)unused;
    remove_at(directory, name);
    return true;
}

static int remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return 0;
    if (errno == ENOENT)
        return -1;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0) {
        instr_each_entry(fd, remove_entry, NULL);
        close(fd);
    }
    return unlinkat(parent, name, AT_REMOVEDIR);
}

int instr_path_remove_tree(const char *path)
{
    return remove_at(AT_FDCWD, path);
}
