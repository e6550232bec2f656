/* Has no OpenMP of its own. Loads libraries with the flags given first, and runs each three times.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern void omp_set_lock(void *lock) __attribute__((weak));

int main(int argc, char **argv)
{
    int flags = (strstr(argv[1], "now") ? RTLD_NOW : RTLD_LAZY) |
                (strstr(argv[1], "deep") ? RTLD_DEEPBIND : 0);
    void *libraries[8];
    printf("%s", omp_set_lock || dlsym(RTLD_DEFAULT, "GOMP_parallel") ? "runtime" : "none");
    for (int i = 2; i < argc; i++)
        libraries[i] = dlopen(argv[i], flags);
    for (int round = 0; round < 3; round++)
        for (int i = 2; i < argc; i++)
            printf(" %d", ((int (*)(void))dlsym(libraries[i], "check"))());
    puts("");
    return 0;
}
