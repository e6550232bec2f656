/* Preloaded, it stands in for a network file system on which rank 1 cannot see the experiment: its
 * first REFUSALS renames into it fail. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int rename(const char *from, const char *to)
{
    static long refused;
    const char *refusals = getenv("REFUSALS");
    if (refusals && strstr(to, "/processes/1") && refused++ < strtol(refusals, NULL, 10)) {
        errno = ENOENT;
        return -1;
    }
    return ((__typeof__(rename) *)dlsym(RTLD_NEXT, "rename"))(from, to);
}
