/* Loads each module as Python does, and calls its function `run`. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        void (*run)(void) = module ? dlsym(module, "run") : NULL;
        if (!run)
            return 1;
        run();
    }
    return 0;
}
