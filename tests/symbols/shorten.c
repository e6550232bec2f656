#include "symbols/shorten.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

static void check(const char *name, const char *wanted)
{
    char *brief = name_shorten(name, strlen(name));
    assert_string_equal(brief, wanted);
    free(brief);
}

TEST(cxx_names_lose_their_types)
{
    check("void fem::solve<fem::Matrix<double, int> >(fem::Matrix<double, int>&, int)",
          "fem::solve");
    check("Grid<3>::size() const", "Grid::size");
    check("std::vector<int> (anonymous namespace)::load(char const*)", "load");
    check("main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()");
    check("bool operator<(Key const&, Key const&)", "operator<");
    check("Pool::operator new(unsigned long)", "Pool::operator new");
}

TEST(each_compilers_spelling_is_understood)
{
    check("void fem::solve(T&) [with T = void (*)(int); U = int]", "fem::solve");
    check("Grid::run() const::{lambda()#2}::operator()() const",
          "Grid::run::{lambda#2}::operator()");
    check("main()::<lambda(int)>", "main::{lambda}");
    check("const char *{anonymous}::name[abi:cxx11](int)", "name");
    check("std::ostream& operator<< <int>(std::ostream&, Box<int> const&)", "operator<<");
    check("Box<int>::operator[](int)", "Box::operator[]");
    check("Box::operator unsigned long() const", "Box::operator unsigned long");
    check("Box::operator->()", "Box::operator->");
    check("decltype ({parm#1}->x) get<Box*>(Box*)", "get");
    check("void cuda::kernel<float, 3>", "cuda::kernel");
    check("cooperator(int)", "cooperator");
    check("Mesh.refine.<locals>.<lambda>", "Mesh.refine.<locals>.<lambda>");
}

TEST(mangled_names_are_read)
{
    check("_Z10latesenderii", "latesender");
    check("__physics_MOD_step", "physics::step");
    check("physics_mp_step_", "physics::step");
    check("_QMphysicsPstep", "physics::step");
    check("_Z36__device_stub__Z11copy_kernelPfPKfiiPfPKfii", "__device_stub__copy_kernel");
    check("_GLOBAL__sub_I__Z5sleepd", "_GLOBAL__sub_I_sleep");
    check("_Zebra", "_Zebra");
}

/* Names, each followed by its label. */
static void check_labels(const char *const *pairs, size_t count)
{
    const char *names[16];
    for (size_t i = 0; i < count / 2; i++)
        names[i] = pairs[2 * i];
    char **labels = name_labels(names, count / 2);
    for (size_t i = 0; i < count / 2; i++) {
        assert_string_equal(labels[i], pairs[2 * i + 1]);
        free(labels[i]);
    }
    free((void *)labels);
}

#define CHECK_LABELS(...)                            \
    check_labels((const char *const[]){__VA_ARGS__}, \
                 sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

#define SCOPES "gmx::nbnxm::detail::simd_kernels::reference_implementation::"

TEST(a_long_name_keeps_its_end)
{
    CHECK_LABELS(SCOPES "Pairlist::prune(int)",
                 "...::simd_kernels::reference_implementation::Pairlist::prune");
    CHECK_LABELS(SCOPES SCOPES
                 "a_function_whose_own_name_is_as_long_as_a_line()::{lambda()#1}::operator()()",
                 "...::a_function_whose_own_name_is_as_long_as_a_line::{lambda#1}");
    CHECK_LABELS("a::" SCOPES "prune()", "a::" SCOPES "prune", "b::" SCOPES "prune()",
                 "b::" SCOPES "prune");
}

TEST(rivals_keep_what_tells_them_apart)
{
    CHECK_LABELS("f(int)", "f(int)", "f(double)", "f(double)", "f()", "f()", "g(int)", "g");
    CHECK_LABELS("f(int)", "f", "f(int)", "f");
    CHECK_LABELS("Box::at(int)", "Box::at(int)", "Box::at(int) const", "Box::at(int) const");
    CHECK_LABELS("void dot<Vector<double, int, long long>, true>(int)", "dot<..., true>",
                 "void dot<Vector<double, int, long long>, false>(int)", "dot<..., false>");
    CHECK_LABELS("void run<Policy<Serial, Schedule<Static>, Pack>, int>(int)",
                 "run<Policy<..., Pack>, ...>",
                 "void run<Policy<Serial, Schedule<Static>, Unpack>, int>(int)",
                 "run<Policy<..., Unpack>, ...>");
    CHECK_LABELS("void f(T) [with T = int]", "f [with T = int]", "void f(T) [with T = long]",
                 "f [with T = long]");
    CHECK_LABELS("void " SCOPES "kernel<(" SCOPES "Kind)0>()", SCOPES "kernel<0>",
                 "void " SCOPES "kernel<(" SCOPES "Kind)1>()", SCOPES "kernel<1>");
#define LONG "visit_every_member_of_the_record_and_of_all_its_bases"
    CHECK_LABELS("Reader_of_records::" LONG "(int)", "Reader_of_records::" LONG,
                 "Writer_of_records::" LONG "(int)", "Writer_of_records::" LONG);
    CHECK_LABELS("_ZN3BoxC1Ev", "Box::Box#1", "_ZN3BoxC2Ev", "Box::Box#2");
}

TEST(other_names_stay)
{
    check("solver::step", "solver::step");
    check("!$omp critical (update) @app.c:3", "!$omp critical (update) @app.c:3");
    check("assemble (first pass)", "assemble (first pass)");
    check("(undefined)", "(undefined)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_names_lose_their_types),
        cmocka_unit_test(each_compilers_spelling_is_understood),
        cmocka_unit_test(mangled_names_are_read),
        cmocka_unit_test(a_long_name_keeps_its_end),
        cmocka_unit_test(rivals_keep_what_tells_them_apart),
        cmocka_unit_test(other_names_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
