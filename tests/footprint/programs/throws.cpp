#include <cstdio>
#include <stdexcept>
#include <vector>

__attribute__((noinline)) void scale(std::vector<double> &values, int stop)
{
    for (int i = 0; i < int(values.size()); i++) {
        if (i == stop)
            throw 1;
        values[i] *= 2;
    }
}

__attribute__((noinline)) double work(int count, int stop)
{
    std::vector<double> values(count, 1.0);
    try {
        scale(values, stop);
    } catch (int) {
        values[count - 1] = 5;
    }
    return values[0] + values[count - 1];
}

int main(int argc, char **)
{
    std::printf("%g\n", work(1000 * argc, 10 * argc));
}
