/* A set of stubs for each copy of libgomp. So the copy that a call was meant for is never in doubt,
 * as it would be by the return address of a call that is a jump. */
#include "wrappers/omp/gomp.h"

#define FEW_PARAMETERS gomp_word a, gomp_word b, gomp_word c, gomp_word d, gomp_word e, gomp_word f
/* Zeros would have the compiler clear the whole call first, which is slow. */
#define FEW_ARGUMENTS a, b, c, d, e, f, f, f, f, f, f
#define MANY_PARAMETERS \
    FEW_PARAMETERS, gomp_word g, gomp_word h, gomp_word i, gomp_word j, gomp_word k
#define MANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k

/* clang-format off */
#define EACH_RUNTIME(X, ...) \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) \
    X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)
/* clang-format on */

struct gomp_runtime gomp_runtimes[GOMP_MOST_RUNTIMES];

#define STUB(n, name, handler, count)                                                            \
    static gomp_word name##_##n(count##_PARAMETERS)                                              \
    {                                                                                            \
        return gomp_##handler(                                                                   \
            &(struct gomp_call){&gomp_runtimes[n],                                               \
                                gomp_runtimes[n].functions[ENTRY_##name],                        \
                                {__builtin_return_address(0), __builtin_frame_address(0), NULL}, \
                                {count##_ARGUMENTS}});                                           \
    }
#define GOMP(...) EACH_RUNTIME(STUB, __VA_ARGS__)
#include "wrappers/omp/gomp.def"
#undef GOMP

void *gomp_stub(size_t runtime, enum gomp_entry entry)
{
    static void *const stubs[GOMP_ENTRY_COUNT][GOMP_MOST_RUNTIMES] = {
#define ADDRESS(n, name) name##_##n,
#define GOMP(name, handler, count) {EACH_RUNTIME(ADDRESS, name)},
#include "wrappers/omp/gomp.def"
#undef GOMP
    };
    return stubs[entry][runtime];
}
