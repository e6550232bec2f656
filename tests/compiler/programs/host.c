/* Opens a library, calls it and closes it, twice. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int round = 0; argc > 1 && round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        ((void (*)(int))dlsym(library, "calling"))(3);
        dlclose(library);
    }
    return 0;
}
