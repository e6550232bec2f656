extern "C" int kernel(int count)
{
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int i = 0; i < count; i++)
        sum += i;
    return sum;
}
