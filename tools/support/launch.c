#include "config.h"

#include "tools/support/launch.h"

#include "common/install.h"
#include "common/launcher.h"
#include "common/path.h"

#include <stdarg.h>
#include <stdio.h>

/* A directory among our libraries in which libgomp.so.1 is a link to libomp. */
#define STAND_IN_DIRECTORY "libomp"
#define LIBGOMP "libgomp.so.1"

static char *installed(const char *name)
{
    return instr_checked(instr_install_path(INSTR_LIB_DIR, name));
}

/* Puts `value` before the present value of a variable that is a list with colons. */
static void prepend(const char *variable, const char *value)
{
    const char *old = getenv(variable);
    char *list = old && *old ? instr_format("%s:%s", value, old) : instr_strdup(value);
    setenv(variable, list, 1);
    free(list);
}

void instr_launch_begin(struct instr_launch *launch, const char *program)
{
    *launch = (struct instr_launch){.program = program};
    instr_linkage_read(&launch->linkage, program, NULL, false);
    /* AddressSanitizer refuses to start unless it is loaded first. */
    const struct instr_linked_library *sanitizer = instr_linkage_find(&launch->linkage, "libasan.");
    if (sanitizer && sanitizer->path)
        instr_text_add(&launch->preload, sanitizer->path);
}

bool instr_launch_preload(struct instr_launch *launch, const char *name)
{
    char *path = installed(name);
    bool exists = instr_path_exists(path);
    /* A space would end the entry, so the loader then has to search for the name. */
    launch->preloads_by_name = strchr(path, ' ') != NULL;
    if (exists)
        instr_text_printf(&launch->preload, "%s%s", launch->preload.length ? ":" : "",
                          launch->preloads_by_name ? name : path);
    free(path);
    return exists;
}

void instr_launch_set_preload(const struct instr_launch *launch)
{
    if (launch->preloads_by_name) {
        char *directory = installed(NULL);
        prepend("LD_LIBRARY_PATH", directory);
        free(directory);
    }
    prepend("LD_PRELOAD", launch->preload.data);
}

void instr_launch_free(struct instr_launch *launch)
{
    instr_linkage_free(&launch->linkage);
    instr_text_free(&launch->preload);
}

void instr_launch_say(const char *format, ...)
{
    char text[sizeof(struct instr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (instr_launcher().rank <= 0)
        instr_say("%s", text);
}

/* A script or an interpreter does not show its MPI, but it has to be the launcher's. */
static const char *guess_mpi(const struct instr_linkage *linkage)
{
    const char *abi;
    if (instr_linkage_mpi(linkage, NULL, &abi))
        return abi;
    return instr_launcher().is_mpis_own ? instr_launcher().mpi : INSTR_MPI_DEFAULT;
}

static bool preload_mpi(struct instr_launch *launch, const char *abi)
{
    char *name = instr_format("libinstr-mpi-%s.so", abi);
    bool exists = instr_launch_preload(launch, name);
    free(name);
    return exists;
}

bool instr_launch_add_mpi(struct instr_launch *launch, const char *abi)
{
    if (strcmp(abi, "none") == 0)
        return true;
    if (strcmp(abi, "auto") != 0) {
        if (preload_mpi(launch, abi))
            return true;
        instr_launch_say("--mpi=%s: this instr was built without that MPI", abi);
        return false;
    }
    /* An adapter that meets another MPI than its own says so, and stands back. */
    if (!preload_mpi(launch, guess_mpi(&launch->linkage)) &&
        !preload_mpi(launch, INSTR_MPI_DEFAULT) && instr_linkage_find(&launch->linkage, "libmpi"))
        instr_launch_say("MPI calls are not recorded: this instr was built without MPI");
    return true;
}

void instr_launch_add_python(struct instr_launch *launch)
{
    instr_launch_preload(launch, "libinstr-python.so");
    /* It comes last, so that it hides no module on the user's own path. */
    char *directory = instr_checked(instr_install_path(INSTR_DATA_DIR, "python"));
    const char *old = getenv("PYTHONPATH");
    char *list = old && *old ? instr_format("%s:%s", old, directory) : instr_strdup(directory);
    setenv("PYTHONPATH", list, 1);
    free(list);
    free(directory);
}

/* Returns why the program cannot run on libomp in the present environment, or NULL. */
static char *find_obstacle(const char *program, const char *directory)
{
    struct instr_linkage linkage;
    instr_linkage_read(&linkage, program, NULL, true);
    const struct instr_linked_library *library = instr_linkage_find(&linkage, LIBGOMP);
    char *obstacle = NULL;
    if (!library || !library->path || !instr_starts_with(library->path, directory))
        obstacle = instr_strdup("its run path insists on libgomp");
    instr_vec_each (symbol, &linkage.undefined)
        if (!obstacle && instr_starts_with_one_of(*symbol, "GOMP_ GOACC_ omp_ acc_"))
            obstacle = instr_format("libomp lacks %s", *symbol);
    instr_linkage_free(&linkage);
    return obstacle;
}

static char *try_libomp(const char *program)
{
    char *stand_in = installed(STAND_IN_DIRECTORY "/" LIBGOMP);
    bool exists = instr_path_exists(stand_in);
    char *directory = instr_path_directory(stand_in);
    char *old_path = instr_strdup(getenv("LD_LIBRARY_PATH"));
    prepend("LD_LIBRARY_PATH", directory);

    char *obstacle = exists ? find_obstacle(program, directory)
                            : instr_strdup("this instr was built without libomp");
    if (obstacle && old_path)
        setenv("LD_LIBRARY_PATH", old_path, 1);
    else if (obstacle)
        unsetenv("LD_LIBRARY_PATH");
    free(old_path);
    free(directory);
    free(stand_in);
    return obstacle;
}

void instr_launch_choose_openmp(struct instr_launch *launch, bool is_wanted)
{
    const char *name = instr_path_base(launch->program);
    bool uses_libgomp = instr_linkage_find(&launch->linkage, LIBGOMP) != NULL;
#ifndef HAVE_OMPT
    if (instr_linkage_find(&launch->linkage, "libomp") &&
        !instr_linkage_find(&launch->linkage, "libinstr.so"))
        instr_launch_say("OpenMP constructs are not recorded: this instr was built without OMPT");
#endif
    if (!is_wanted)
        return;
    if (!uses_libgomp) {
        instr_launch_say("--libomp is ignored: %s is no program linked with libgomp", name);
        return;
    }

    char *obstacle = try_libomp(launch->program);
    if (obstacle) {
        instr_launch_say("%s stays on libgomp: %s", name, obstacle);
    } else {
        setenv("INSTR_ON_LIBOMP", "on", 1);
        instr_launch_say("%s runs on libomp instead of libgomp. GCC inlines static loops and "
                         "`master`, so these stay unseen",
                         name);
    }
    free(obstacle);
}
