/* Every construct and the clauses that rewriting moves. Prints what they compute. */
#include <omp.h>
#include <stdio.h>

static int counter;
#pragma omp threadprivate(counter)

static int twice(int x)
{
    return 2 * x;
}

static void loops(void)
{
    int i, j, last = 0, offset = 5, step = 0, sum = 0, bins[3] = {0}, order = 0;
#pragma omp parallel default(none) shared(sum, last, order) firstprivate(offset)
    {
#pragma omp for reduction(+ : sum) lastprivate(last) schedule(dynamic, 3)
        for (i = 0; i < 100; i++) {
            sum += i + offset;
            last = i;
        }
#pragma omp master
        printf("after the barrier: %d %d\n", sum, last);
#pragma omp for ordered nowait schedule(static, 1)
        for (i = 1; i < 5; i++)
#pragma omp ordered
            order = 10 * order + i;
    }
#pragma omp parallel for default(none) firstprivate(offset) lastprivate(offset, i) private(j) \
    reduction(+ : bins[0 : 3]) if (parallel : sum > 0) num_threads(2)
    for (i = 0; i < 9; i++)
        for (j = 0; j < 3; j++) {
            bins[j] += i * j;
            if (i == 8)
                offset += j;
        }
    printf("%d %d %d %d %d\n", order, offset, i, bins[1], bins[2]);
#pragma omp parallel for simd default(none) reduction(+ : sum) linear(step : 2) private(j)
    for (i = 0; i < 64; i++) {
        j = step;
        sum += j;
        step += 2;
    }
    printf("%d %d %d\n", sum, step, i);
}

static void blocks(void)
{
    int a = 0, b = 0, seen = 0;
    counter = 7;
#pragma omp parallel copyin(counter)
    {
        int shared_out = 0;
#pragma omp sections lastprivate(b)
        {
            a = counter;
#pragma omp section
            b = counter + 1;
        }
#pragma omp single copyprivate(shared_out)
        shared_out = a + b;
#pragma omp critical(tally)
        seen += shared_out;
#pragma omp barrier
#pragma omp single
        seen *= 2;
#pragma omp atomic
        seen++;
#pragma omp flush(seen)
#pragma omp masked filter(1)
        a = 10 + omp_get_thread_num();
    }
    printf("%d %d %d\n", a, b, seen);
#pragma omp parallel sections reduction(+ : seen)
    {
#pragma omp section
        seen += 100;
#pragma omp section
        seen += 1000;
    }
    printf("%d\n", seen);
}

static void tasks(void)
{
    int x = 1, y = 0, sum = 0;
#pragma omp parallel
#pragma omp single nowait
    {
#pragma omp task default(none) shared(x) depend(out : x)
        x = 20;
#pragma omp task untied depend(in : x)
        y = x + 1;
#pragma omp taskwait
#pragma omp taskgroup task_reduction(+ : sum)
        for (int i = 0; i < 4; i++)
#pragma omp task in_reduction(+ : sum)
            sum += i;
    }
    printf("%d %d\n", y, sum);
#pragma omp parallel master taskloop reduction(+ : sum) collapse(2) num_tasks(3)
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 2; j++) {
            if (i == 1)
                continue;
            sum += twice(i + j);
        }
    printf("%d\n", sum);
}

static void locks(void)
{
    omp_lock_t lock[2];
    omp_nest_lock_t nest;
    int sum = 0, index = 0;
    omp_init_lock(&lock[index++]);
    omp_init_nest_lock(&nest);
#pragma omp parallel
    {
        omp_set_lock(lock);
        sum++;
        omp_unset_lock(lock);
        while (!omp_test_lock(lock))
            ;
        omp_set_nest_lock(&nest);
        sum += omp_test_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_lock(lock);
    }
    if (sum)
        omp_destroy_lock(lock);
    else
        sum = -1;
    printf("%d %d\n", sum, index);
}

static void nested(void)
{
    int members = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel reduction(+ : members)
#pragma omp parallel num_threads(3) reduction(+ : members)
    members++;
    printf("%d\n", members);
}

#define STEP(call) \
    puts(#call);   \
    call()

int main(void)
{
#pragma pomp inst begin(loops)
    STEP(loops);
#pragma pomp inst end(loops)
#pragma pomp inst begin(blocks)
    STEP(blocks);
#pragma pomp inst end(blocks)
#pragma pomp inst begin(tasks)
    STEP(tasks);
#pragma pomp inst end(tasks)
#pragma pomp inst begin(locks)
    STEP(locks);
#pragma pomp inst end(locks)
    STEP(nested);
    return 0;
}
