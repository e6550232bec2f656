// Tasks whose data libgomp copies, aligns or writes to. It prints what they saw.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <omp.h>

static std::atomic<long> sum, alive;

struct Counted {
    long value = 3;
    Counted()
    {
        alive++;
    }
    Counted(const Counted &other) : value(other.value)
    {
        alive++;
    }
    ~Counted()
    {
        alive--;
    }
};

struct alignas(256) Aligned {
    long value;
};

static void create()
{
    Counted counted;
    Aligned aligned{5};
    long double a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10;
#pragma omp task firstprivate(counted, aligned)
    sum += counted.value + aligned.value + long(uintptr_t(&aligned) % alignof(Aligned));
#pragma omp task
    sum += long(a + b + c + d + e + f + g + h + i + j);
#pragma omp taskloop firstprivate(counted) num_tasks(4)
    for (int k = 0; k < 100; k++)
        sum += k * counted.value;
#pragma omp taskloop if (0) nogroup num_tasks(4)
    for (int k = 100; k > 0; k--)
        sum += k;
#if __GNUC__ >= 11
    omp_event_handle_t plain, copied;
#pragma omp task detach(plain)
    omp_fulfill_event(plain);
#pragma omp task detach(copied) firstprivate(counted)
    {
        sum += counted.value;
        omp_fulfill_event(copied);
    }
#endif
}

int main()
{
#pragma omp parallel num_threads(2)
#pragma omp master
    create();
    std::printf("%ld %ld\n", sum.load(), alive.load());
}
