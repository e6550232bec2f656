/* What the rewriter leaves alone, how it splits clauses, and which manual directives it refuses. */
#include "common/text.h"
#include "instrumenter/rewriter/rewrite.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#define C INSTR_REWRITE_C
#define CXX INSTR_REWRITE_CXX
#define FIXED INSTR_REWRITE_FORTRAN_FIXED
#define FREE INSTR_REWRITE_FORTRAN_FREE

#define LOOP "for (i = 0; i < n; i++) a[i] = 0;\n"
#define DO "do i = 1, n\na(i) = 0\nend do\n"

/* Returns the result followed by its notes, or else the error. */
static char *outcome(enum instr_rewrite_language language, const char *source, bool *changed)
{
    struct instr_rewrite_options options = {.path = "x", .language = language};
    struct instr_rewrite_result result;
    struct instr_error err;
    struct instr_text text = {0};
    if (instr_rewrite(source, strlen(source), &options, &result, &err) < 0)
        instr_text_printf(&text, "error: %s", err.text);
    else
        instr_text_add(&text, result.text);
    for (size_t i = 0; i < result.note_count; i++)
        instr_text_printf(&text, "\nnote %ld: %s", result.notes[i].line, result.notes[i].text);
    *changed = result.changed;
    instr_rewrite_result_free(&result);
    return instr_text_take(&text);
}

static void check(enum instr_rewrite_language language, const char *source, const char *part,
                  bool wanted, bool must_stay)
{
    bool changed;
    char *text = outcome(language, source, &changed);
    if ((strstr(text, part) != NULL) != wanted || (must_stay && changed))
        fail_msg("%s '%s'%s in:\n%s", wanted ? "expected" : "did not expect", part,
                 must_stay ? " and no change" : "", text);
    free(text);
}

static void gives(enum instr_rewrite_language language, const char *source, const char *part)
{
    check(language, source, part, true, false);
}

static void lacks(enum instr_rewrite_language language, const char *source, const char *part)
{
    check(language, source, part, false, false);
}

static void stays(enum instr_rewrite_language language, const char *source, const char *note)
{
    check(language, source, note, true, true);
}

TEST(unsafe_constructs_stay_with_all_they_hold)
{
    stays(C, "#pragma omp target\n{\n#pragma omp parallel\nomp_set_lock(l);\n}", "1: 'omp target'");
    stays(C, "#pragma omp simd\nfor (;;) {\n#pragma omp atomic\nx++;\n}", "1: 'omp simd'");
    stays(C, "#pragma omp future\n{\n#pragma omp barrier\n}", "not a known directive");
    stays(C, "#pragma omp for CLAUSES\n" LOOP, "clauses is not known");
    stays(C, "#pragma omp parallel loop\n" LOOP, "'omp parallel loop'");
    stays(CXX, "[[omp::directive(parallel)]] {\n#pragma omp barrier\n}", "attribute syntax");
    stays(FREE,
          "!$omp target teams\n!$omp parallel\n!$omp end parallel\n!$omp end target teams\nend",
          "1: 'omp target teams'");
    lacks(FREE, "!$omp workshare\n!$omp atomic\nx = x + 1\n!$omp end workshare\nend", "|atomic|");
}

TEST(rewriting_goes_on_after_an_unsafe_construct)
{
    gives(C, "#pragma omp simd\n" LOOP "#pragma omp barrier\n", "|barrier|3|");
    gives(C, "#pragma omp target data map(a)\n{\n#pragma omp barrier\n}", "|barrier|3|");
    gives(FREE, "!$omp simd\n" DO "!$omp barrier\nend", "|barrier|5|");
}

TEST(a_cancelled_construct_stays_but_not_those_around_it)
{
    const char *loop =
        "#pragma omp parallel\n#pragma omp for\nfor (;;) {\n#pragma omp cancel for\n}";
    gives(C, loop, "2: 'omp for' is left as it is: cancellation");
    gives(C, loop, "|parallel|1|5|");
    stays(C, "#pragma omp parallel\n{\n#pragma omp barrier\n#pragma omp cancel parallel\n}",
          "cancel");
    stays(C, "#pragma omp task\n{\n#pragma omp cancellation point taskgroup\n}", "cancellation");
    stays(FREE, "!$omp parallel do\ndo i = 1, n\n!$omp cancel do\nend do\nend", "cancellation");
}

TEST(functions_that_may_run_on_a_device_stay)
{
#define INNER "void inner(void) {\n#pragma omp barrier\n}\n"
    stays(C, "#pragma omp declare target\n" INNER "#pragma omp end declare target\n", "device");
    stays(C, INNER "#pragma omp declare target to(inner)\n", "device");
    stays(C,
          INNER "void middle(void) { inner(); }\nvoid f(void) {\n#pragma omp target\nmiddle();\n}",
          "2: 'omp barrier' is left as it is: its procedure may run on a device");
    gives(C, "#pragma omp declare target\nint x;\n#pragma omp end declare target\n" INNER,
          "|barrier|");
    stays(FREE, "subroutine s\n!$omp declare target\n!$omp barrier\nend", "device");
    stays(FREE, "subroutine s\n!$omp barrier\nend\n!$omp target\ncall s\n!$omp end target\nend",
          "2: 'omp barrier'");
}

TEST(a_body_whose_end_a_macro_or_an_if_decides_stays)
{
    static const char *const bodies[] = {
        "TWO_STATEMENTS(x);",
        "each(item) { f(); } g();",
        "both;",
        "#if A\nf();\n#endif\ng();",
        "#if A\n#else\nf();\n#endif\ng();",
        "if (a) f();\n#if B\nelse g();\n#endif\nh();",
        "{\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}\n}\n}",
        "#include \"body.inc\"\ng();",
        "{ f();",
    };
    for (size_t i = 0; i < INSTR_COUNT(bodies); i++) {
        struct instr_text source = {0};
        instr_text_printf(&source, "#define both f(); g()\n{\n#pragma omp single\n%s\n", bodies[i]);
        stays(C, source.data, "3: 'omp single' is left as it is: its end is not certain");
        instr_text_free(&source);
    }
    stays(C, "M(_Pragma(\"omp barrier\"))", "not certain");
    stays(C, "#define P _Pragma(\"omp barrier\")\n", "preprocess the file first");
    stays(FREE, "!$omp do\n#if A\ndo i = 1, 2\n#else\ndo i = 1, 3\n#endif\nend do\nend", "certain");
    stays(FREE, "!$omp do\n" DO "#if A\n!$omp end do nowait\n#endif\nend", "certain");
    stays(FREE, "!$omp do &\n#if A\n!$omp ordered &\n#endif\n!$omp private(x)\n" DO "end",
          "certain");
    stays(FREE, "!$omp parallel\nx = 1\nend", "certain");
}

TEST(deep_nesting_is_left_alone)
{
    struct instr_text source = {0};
    instr_text_add(&source, "#pragma omp single\n");
    for (int i = 0; i < 100000; i++)
        instr_text_add(&source, "while (a) ");
    instr_text_add(&source, ";");
    stays(C, source.data, "its end is not certain");
    instr_text_free(&source);
}

TEST(a_fortran_directive_under_an_if_is_closed_under_it)
{
    gives(FREE, "#if A\n!$omp do\n#endif\n" DO "end", "end do\n#ifdef POMP_OPENED_0\n");
    gives(FREE, "#if A\n!$omp single\n#endif\nx = 1\n#if A\n!$omp end single\n#endif\nend",
          "|single|2|6|");
}

TEST(clauses_go_to_the_part_that_they_belong_on)
{
    const char *loop =
        "#pragma omp parallel for if(c) schedule(auto) private(p) firstprivate(f)\n" LOOP;
    gives(C, loop, "omp parallel if(c) private(p) firstprivate(f) firstprivate(pomp_handle_0)\n");
    gives(C, loop, "omp for schedule(auto) nowait\n");
    const char *simd =
        "#pragma omp parallel for simd if(simd: c) private(p) reduction(+: s)\n" LOOP;
    gives(C, simd, "omp for simd if(simd: c) private(p) reduction(+: s) nowait\n");
    gives(C, "#pragma omp parallel masked filter(1) private(p)\nf();", "omp masked filter(1)\n");
    gives(C, "#pragma omp parallel for default(none) lastprivate(conditional: x, y)\n" LOOP,
          "default(none) shared(x) shared(y)");
    stays(C, "#pragma omp parallel for private(n)\n" LOOP, "loop bounds");
    gives(C, "#pragma omp parallel for private(i, n)\nfor (i = 0; i < s->n; i++);", "|for|");
    stays(FREE, "!$omp parallel do private(N)\n" DO "end", "loop bounds");
}

TEST(a_barrier_that_a_clause_needs_is_kept)
{
    lacks(C, "#pragma omp for reduction(task, +: s)\n" LOOP, "nowait");
    lacks(C, "#pragma omp single copyprivate(x)\nx = 1;", "nowait");
    lacks(C, "#pragma omp for nowait\n" LOOP, "omp barrier");
    lacks(FREE, "!$omp do\n" DO "!$omp end do nowait\nend", "omp barrier");
}

TEST(fortran_constructs_end_where_the_language_says)
{
    gives(FREE, "!$omp parallel\nblock\nx = 1\nend block\ny = 2\nend", "|parallel|1|4|");
    gives(FREE, "!$omp atomic\nx = x + 1\ny = 2\n!$omp barrier\nend", "|atomic|1|2|");
    gives(FREE, "!$omp do\ndo while (a)\ndouble = 1\nenddo = 2\nenddo\nend", "|do|1|5|");
    stays(FIXED, "      do 1 i = 1, 2\nc$omp atomic\n    1 x = x + 1\n      end", "label");
    stays(FREE, "!$omp do\ndo i = 1, 2\nend do; x = 1\nend", "certain");
}

TEST(the_fortran_handle_is_declared_after_use_and_implicit)
{
#define REGION "!$omp parallel\n!$omp end parallel\nend\n"
#define DECLARED(line) "# " #line " \"x\"\n      integer(8) pomp_handle"
    gives(FREE, "real(8) function f(x)\nuse m, a => b\nimplicit none\n" REGION, DECLARED(4));
    gives(FREE, "subroutine s\n#if A\nuse m\n#endif\ninclude 'h'\n" REGION, DECLARED(6));
    gives(FREE, "subroutine s\n#if A\ncall t\n#endif\n" REGION, DECLARED(2));
    gives(FREE, "subroutine s\ntype t\ncontains\nprocedure p\nend type\n" REGION, DECLARED(2));
    gives(FREE, "subroutine s\ninterface\nsubroutine t\nuse m\nend\nend interface\n" REGION,
          DECLARED(2));
    gives(FREE, "subroutine s\nuser = [real :: 1]\nimplicit_solver = 2\n" REGION, DECLARED(2));
    gives(FREE, "subroutine s\nuse m, only: a => b\n" REGION, DECLARED(3));
}

TEST(only_calls_of_the_real_lock_functions_are_renamed)
{
    stays(C, "extern void omp_set_lock(omp_lock_t *); void (*p)() = omp_set_lock;", "");
    stays(C, "static void omp_set_lock(int *l) {} void f(void) { omp_set_lock(l); }", "");
    stays(C, "#define omp_set_lock(l)\nvoid f(void) { omp_set_lock(l); }", "");
    stays(CXX, "void f() { mine::omp_set_lock(l); p->omp_set_lock(l); }", "");
    gives(CXX, "void f() { ::omp_set_lock(l); }", "::POMP_Set_lock(l)");
    stays(FREE, "call omp_set_lock(l)\nend\nsubroutine omp_set_lock(l)\nend", "");
    gives(FREE, "call omp_init_lock(l); ok = omp_test_lock(l)\nend", "ok = POMP_Test_lock(l)");
}

TEST(noinstrument_ends_with_its_header)
{
    const char *source = "# 1 \"h\" 1\n#pragma pomp noinstrument\n#pragma omp flush\n"
                         "# 7 \"x\" 2\n#pragma omp barrier\n";
    lacks(C, source, "|flush|");
    gives(C, source, "|barrier|7|7||x");
}

TEST(wrong_manual_directives_are_refused)
{
    gives(C, "\n#pragma pomp inst begin(a)\n", "error: x:2: 'inst begin(a)' has no 'inst end(a)'");
    gives(C, "#pragma pomp inst altend(a)\n", "error: x:1: 'inst altend(a)' has no");
    gives(C, "#pragma pomp inst begn(a)\n", "did you mean 'inst begin'?");
    gives(C, "#pragma pomp inst begin\n", "needs a name");
    gives(C, "if (a)\n#pragma pomp inst off\nreturn;", "error: x:2: this POMP directive becomes");
    gives(FIXED, "CPOMP$ INST END(A)\n", "error: x:1: 'inst end(A)' has no");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unsafe_constructs_stay_with_all_they_hold),
        cmocka_unit_test(rewriting_goes_on_after_an_unsafe_construct),
        cmocka_unit_test(a_cancelled_construct_stays_but_not_those_around_it),
        cmocka_unit_test(functions_that_may_run_on_a_device_stay),
        cmocka_unit_test(a_body_whose_end_a_macro_or_an_if_decides_stays),
        cmocka_unit_test(deep_nesting_is_left_alone),
        cmocka_unit_test(a_fortran_directive_under_an_if_is_closed_under_it),
        cmocka_unit_test(clauses_go_to_the_part_that_they_belong_on),
        cmocka_unit_test(a_barrier_that_a_clause_needs_is_kept),
        cmocka_unit_test(fortran_constructs_end_where_the_language_says),
        cmocka_unit_test(the_fortran_handle_is_declared_after_use_and_implicit),
        cmocka_unit_test(only_calls_of_the_real_lock_functions_are_renamed),
        cmocka_unit_test(noinstrument_ends_with_its_header),
        cmocka_unit_test(wrong_manual_directives_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
