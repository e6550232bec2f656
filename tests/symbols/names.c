#include "symbols/names.h"
#include "tests/unit.h"

#include <stdlib.h>

static void assert_name(const char *symbol, bool fortran, const char *expected)
{
    char *name = instr_symbol_name(symbol, fortran);
    assert_string_equal(name, expected);
    free(name);
}

TEST(a_clone_has_its_origins_name)
{
    assert_name("solve.constprop.0.isra.0", false, "solve");
    assert_name("solve.lto_priv.1", false, "solve");
    assert_name("ends_with_", false, "ends_with_");
}

TEST(both_fortran_compilers_give_the_same_names)
{
    assert_name("__mesh_MOD_refine.part.0", true, "mesh::refine");
    assert_name("_QMmeshPrefine", true, "mesh::refine");
    assert_name("__mesh.detail_MOD_split", true, "mesh::split");
    assert_name("_QMmeshSdetailPsplit", true, "mesh::split");
    assert_name("inner.0", true, "inner");
    assert_name("_QMmeshFrefinePinner", true, "inner");
    assert_name("x_solve_", true, "x_solve");
    assert_name("MAIN__", true, "MAIN");
    assert_name("_QQmain", true, "MAIN");
}

TEST(library_internals_are_told_from_their_users)
{
    assert_true(instr_symbol_is_internal("_ZNSt6vectorIiSaIiEE17_M_default_appendEm"));
    assert_true(instr_symbol_is_internal("_ZNKSt8functionIFvvEEclEv"));
    assert_true(instr_symbol_is_internal("_ZSt4sortIPiEvT_S1_"));
    assert_true(instr_symbol_is_internal("_GLOBAL__sub_I_main.cpp"));
    assert_false(instr_symbol_is_internal("_Z5solveRSt6vectorIiSaIiEE"));
    assert_false(instr_symbol_is_internal("_ZN12_GLOBAL__N_15solveEv"));
    assert_false(instr_symbol_is_internal("Start"));
}

TEST(outlined_bodies_are_known)
{
    assert_true(instr_symbol_is_outlined("main.omp_outlined_debug__"));
    assert_true(instr_symbol_is_outlined(".omp_task_entry..3"));
    assert_true(instr_symbol_is_outlined("solve_._omp_fn.2"));
    assert_true(instr_symbol_is_outlined("_QQmain..omp_par"));
    assert_false(instr_symbol_is_outlined("my_omp_loop"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clone_has_its_origins_name),
        cmocka_unit_test(both_fortran_compilers_give_the_same_names),
        cmocka_unit_test(library_internals_are_told_from_their_users),
        cmocka_unit_test(outlined_bodies_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
