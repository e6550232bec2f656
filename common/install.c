#include "common/install.h"

#include "common/directories.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const configured[] = {
    [INSTR_BIN_DIR] = INSTR_CONFIGURED_BINDIR,
    [INSTR_LIB_DIR] = INSTR_CONFIGURED_PKGLIBDIR,
    [INSTR_INCLUDE_DIR] = INSTR_CONFIGURED_INCLUDEDIR,
    [INSTR_DATA_DIR] = INSTR_CONFIGURED_PKGDATADIR,
};

/* Returns the file that holds this code, and the directory that it was configured for. */
static char *own_file(enum instr_install_dir *dir)
{
    Dl_info info;
    struct link_map *module = NULL;
    if (dladdr1((const void *)configured, &info, (void **)&module, RTLD_DL_LINKMAP) && module &&
        module->l_name[0]) {
        *dir = INSTR_LIB_DIR;
        return realpath(module->l_name, NULL);
    }
    *dir = INSTR_BIN_DIR;
    return realpath("/proc/self/exe", NULL);
}

/* The length of the leading directories that the two have in common. */
static size_t shared_length(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t at = 0;; at++) {
        if ((a[at] == '/' || !a[at]) && (b[at] == '/' || !b[at]))
            shared = at;
        if (a[at] != b[at] || !a[at])
            return shared;
    }
}

static void cut_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

char *instr_install_path(enum instr_install_dir dir, const char *name)
{
    enum instr_install_dir own_dir;
    char *base = own_file(&own_dir);
    size_t shared = 0;
    if (base) {
        const char *from = configured[own_dir];
        shared = shared_length(from, configured[dir]);
        cut_last_name(base);
        for (const char *at = from + shared; *at; at++)
            if (at[0] == '/' && at[1] != '/' && at[1] != '\0')
                cut_last_name(base);
    }

    char *path;
    int length = asprintf(&path, "%s%s%s%s", base ? base : "", configured[dir] + shared,
                          name ? "/" : "", name ? name : "");
    free(base);
    return length < 0 ? NULL : path;
}
