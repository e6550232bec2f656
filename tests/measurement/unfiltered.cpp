/* A program that would need a filter if every function and task were recorded alike. */
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

static volatile int sink;

__attribute__((noinline)) int sort_and_count(int count)
{
    std::vector<int> values;
    std::map<int, int> seen;
    for (int i = 0; i < count; i++)
        seen[values.emplace_back(i * 7919 % count)]++;
    std::sort(values.begin(), values.end());
    return values.front() + static_cast<int>(seen.size());
}

/* Small, without a loop, and nearly always short. */
__attribute__((noinline)) void seldom_parallel(bool now)
{
    if (now) {
#pragma omp parallel num_threads(1)
        sink = 1;
    }
}

__attribute__((noinline)) void make_tiny_tasks()
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 20000; i++) {
#pragma omp task
        sink = i;
    }
}

int main(int argc, char **)
{
    if (argc > 1) {
        make_tiny_tasks();
        return 0;
    }
    for (int i = 0; i < 20000; i++)
        seldom_parallel(i == 0);
    std::printf("%d\n", sort_and_count(100));
}
