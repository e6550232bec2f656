// clang-format off
// Source that matching lines would get wrong. Prints what it computes, and where it thinks it is.
#include <cstdio>
#include <omp.h>
#include <vector>

#define HERE() std::printf("%s:%d\n", __FILE__, __LINE__)

static const char *text = R"x(
#pragma omp parallel
)" } )x";
/*
#pragma omp barrier
*/
// a comment that goes on \
#pragma omp barrier

struct Fake { void omp_set_lock(int &n) { n++; } };

template <typename T> static T total(const std::vector<T> &values)
{
    T sum = 0;
  #  pragma /* here */ omp par\
allel for /* a comment
    of two lines */ reduction(+ : sum) // and one more
    for (T value : values) if (value > 1'000) sum += '}'; else sum += value;
    return sum;
}

static int early(int n)
{
#pragma pomp inst begin(early exit)
    if (n > 0) {
#pragma pomp inst altend(early exit)
        return 1;
    }
#pragma pomp inst end(early exit)
    return 0;
}

int main()
{
    int n = 0;
    std::printf("%s %d %d\n", text, total<int>({1, 2, 3000}), early(0) + early(1));
    HERE();
    _Pragma("omp parallel") _Pragma("omp critical") n += [] { return 2; }(); HERE();

    if (n == 0)
#pragma omp single
        if (n) n = 100; else n = 200;
    else
#pragma omp critical (chain)
        do n++; while (n < 7);

#pragma omp master
    try { throw 3; } catch (float) { n = 0; } catch (int k) { n += k; }
#pragma omp single nowait
    again: switch (n) case 10: <% n++; goto again; %>

#ifdef _OPENMP
#pragma omp parallel for reduction(+ : n)
#endif
    for (int i = 0; i < 10; i++) {
#if 0
        it's not code
#pragma omp critical
        n = 0;
#else
        n += i;
#endif
    }
    HERE();
#if defined(NOT_DEFINED)
#pragma omp parallel for reduction(* : n)
#elif 1
#pragma omp for schedule(guided)
#endif
    for (int i = 0; i < 4; i++)
        n += i;
    HERE();

#pragma pomp noinstrument
#pragma omp parallel
#pragma omp atomic
    n++;
#pragma pomp instrument
#pragma pomp inst off
    Fake().omp_set_lock(n);
#pragma pomp inst on
    std::printf("%d\n", n);
    HERE();
}
