/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

/** Defines a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/** fopen(), for a test that cannot go on without the file. */
static inline FILE *open_or_fail(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        fail_msg("cannot open %s", path);
        abort(); /* cmocka does not declare that a failure leaves the test */
    }
    return file;
}

/** Leaves the test as skipped. tests/run-test counts a bare skip(), which gives no reason, as a
 *  failure. */
#define SKIP(reason)                            \
    do {                                        \
        print_message("# SKIP %s\n", (reason)); \
        skip();                                 \
    } while (0)

/** Returns the folder with other people's traces and results, or skips the test. */
static inline const char *need_shared(void)
{
    const char *shared = getenv("SHARED");
    if (!shared || access(shared, F_OK) != 0)
        SKIP("the shared material is not beside the checkout");
    return shared;
}
