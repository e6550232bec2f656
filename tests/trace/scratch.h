/* cmocka fixtures that give each test an empty working directory. */
#pragma once

#include "tests/unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/path.h"

static int enter_scratch(void **state)
{
    char *path = instr_format("%s/instr-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static int leave_scratch(void **state)
{
    int rc = chdir("/") | instr_path_remove_tree(*state);
    free(*state);
    return rc;
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
