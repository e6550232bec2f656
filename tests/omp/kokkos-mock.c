/* Finds and calls a tool as Kokkos does: before version 3.7 with IS_OLD, and otherwise as since. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *tool;

void initialize(int argc, char **argv)
{
    const char *path = getenv("KOKKOS_PROFILE_LIBRARY");
    const char *option = argc > 1 ? strchr(argv[1], '=') + 1 : NULL;
#ifdef IS_OLD
    if (path && option)
        abort();
#else
    if (path)
        puts("deprecated");
    path = getenv("KOKKOS_TOOLS_LIBS") ?: path;
#endif
    path = option ?: path;
    if (path && *path && !(tool = dlopen(path, RTLD_NOW | RTLD_GLOBAL)))
        printf("Error: Unable to load KokkosP library: %s\n", path);
    bool settings[256] = {true};
    void (*request)(uint32_t, bool *) = tool ? dlsym(tool, "kokkosp_request_tool_settings") : NULL;
    if (request)
        request(1, settings);
    if (tool && settings[0])
        puts("fences");
}

static void *callback(const char *prefix, const char *kind)
{
    char name[64];
    snprintf(name, sizeof name, "kokkosp_%s%s", prefix, kind);
    return tool ? dlsym(tool, name) : NULL;
}

void kernel(const char *kind, const char *label, void (*body)(void))
{
    void (*begin)(const char *, uint32_t, uint64_t *) = callback("begin_parallel_", kind);
    void (*end)(uint64_t) = callback("end_parallel_", kind);
    uint64_t id = 0;
    if (begin)
        begin(label, 0, &id);
#pragma omp parallel num_threads(2)
    body();
    if (end)
        end(id);
}

/* NULL ends the innermost. */
void region(const char *label)
{
    void (*call)(const char *) = callback(label ? "push" : "pop", "_profile_region");
    if (call)
        call(label);
}
