/* Linked into each program and library that is built without a plugin. It hides our functions
 * behind local ones of the same names, which a constructor binds. So no call of ours goes through
 * the PLT, which is not ready while the module is relocated, and which binds on the caller's stack.
 *
 * This file is compiled twice: with FOR_POMP for libinstr-omp.so, which not every program links,
 * and without it for the other libraries. */
#include <dlfcn.h>
#include <stdint.h>

/* Holds the registers in which any of the functions takes its arguments. */
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, double x
#define ARGUMENTS a, b, c, d, x
typedef uintptr_t function(PARAMETERS);

static void bind_all(void);

/* Weak, so that a program may still define such a function itself. */
#define LOCAL(name)             \
    static function *to_##name; \
    __attribute__((weak, visibility("hidden"))) uintptr_t name(PARAMETERS)

/* A hook may run before the constructor, even in a resolver. It then does nothing. */
#define HOOK(name)                                   \
    LOCAL(name)                                      \
    {                                                \
        return to_##name ? to_##name(ARGUMENTS) : 0; \
    }

/* These cannot be left out: one returns a handle, and another takes a lock. */
#define CALL(name)                   \
    LOCAL(name)                      \
    {                                \
        if (!to_##name)              \
            bind_all();              \
        return to_##name(ARGUMENTS); \
    }

#define BIND(name) to_##name = (function *)dlsym(RTLD_DEFAULT, #name);

#ifdef FOR_POMP
#define USER(name)
#define POMP(name) EACH(name)
#define HOOKS(action)
#else
#define USER(name) EACH(name)
#define POMP(name)
#define HOOKS(action) action(__cyg_profile_func_enter) action(__cyg_profile_func_exit)
#endif

HOOKS(HOOK)
#define EACH CALL
#include "instrumenter/probes/calls.def"
#undef EACH

static void bind_all(void)
{
#define EACH BIND
#include "instrumenter/probes/calls.def"
}

/* Ahead of the program's own constructors, whose priorities start at 101. */
__attribute__((constructor(100))) static void start(void)
{
    bind_all();
    HOOKS(BIND)
}
