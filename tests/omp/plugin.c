/* A library with OpenMP, whose result shows whether all its calls reached one runtime. */
#include <omp.h>

static omp_nest_lock_t lock;
static int members;

/* These end in a jump, which leaves no trace of this library on the stack. */
void take(void)
{
    omp_set_nest_lock(&lock);
}

void count(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical(members)
        members += omp_get_num_threads() == 2;
    }
}

int check(void)
{
    omp_init_nest_lock(&lock);
    take();
    int depth = omp_test_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
    members = 0;
    count();
    return 10 * depth + members;
}
