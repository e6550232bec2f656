#include "symbols/names.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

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

TEST(a_mangled_name_needs_no_word_on_its_language)
{
    assert_name("_ZN4mesh6refineEi.cold", false, "mesh::refine(int)");
    assert_name("__mesh.detail_MOD_split.isra.0", false, "mesh::split");
    assert_name("_QMmeshFrefinePinner", false, "inner");
    assert_name("_QPsolve", false, "solve");
    assert_name("memcpy@GLIBC_2.14", false, "memcpy");
    assert_name("__libc_start_main", false, "__libc_start_main");
    assert_name("_Zgarbage", false, "_Zgarbage");
}

TEST(a_module_is_no_part_of_a_name)
{
    assert_name("_ZN4mathW4sums6add_upEi", false, "math::add_up(int)");
    assert_name("_ZNW3geoW4core4Mesh6refineEv", false, "Mesh::refine()");
    assert_true(instr_symbol_is_internal("_ZGIW4sums"));
}

TEST(an_openmp_body_stays_apart_from_its_function)
{
    assert_name("_Z5solvev._omp_fn.12", false, "solve()._omp_fn.12");
    assert_name("relax.constprop.0._omp_fn.0.cold", false, "relax._omp_fn.0");
    assert_name("_Z5solvev.omp_outlined", false, "solve().omp_outlined");
    assert_name("__mesh.detail_MOD_split._omp_fn.1", true, "mesh::split._omp_fn.1");
    assert_name(".omp_task_entry..3", false, ".omp_task_entry..3");
}

TEST(procedures_of_one_submodule_have_different_stems)
{
    assert_int_equal(instr_symbol_stem("__a.b_MOD_alpha.cold"), strlen("__a.b_MOD_alpha"));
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
    assert_true(instr_symbol_is_internal("_ZN6Kokkos9Profiling9popRegionEv"));
    assert_false(instr_symbol_is_internal("_ZN6Kokkos8finalizeEv"));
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
        cmocka_unit_test(a_mangled_name_needs_no_word_on_its_language),
        cmocka_unit_test(a_module_is_no_part_of_a_name),
        cmocka_unit_test(an_openmp_body_stays_apart_from_its_function),
        cmocka_unit_test(procedures_of_one_submodule_have_different_stems),
        cmocka_unit_test(library_internals_are_told_from_their_users),
        cmocka_unit_test(outlined_bodies_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
