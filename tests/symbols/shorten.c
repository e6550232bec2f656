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
        cmocka_unit_test(other_names_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
