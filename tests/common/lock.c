#include "common/lock.h"
#include "tests/unit.h"

#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 8, TURNS = 20000, HELD_MICROSECONDS = 100000 };

static instr_lock lock;
static long turns;

static void *take_turns(void *sleeps)
{
    struct rusage usage;
    instr_lock_take(&lock);
    getrusage(RUSAGE_THREAD, &usage);
    *(long *)sleeps = usage.ru_nvcsw;
    for (int i = 0; i < TURNS; i++) {
        instr_lock_drop(&lock);
        instr_lock_take(&lock);
        turns++;
    }
    instr_lock_drop(&lock);
    return NULL;
}

TEST(waiters_do_not_poll_and_each_gets_its_turn)
{
    pthread_t threads[THREADS];
    long sleeps[THREADS];
    instr_lock_take(&lock);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_turns, &sleeps[i]), 0);
    usleep(HELD_MICROSECONDS);
    instr_lock_drop(&lock);
    long fewest = HELD_MICROSECONDS;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        fewest = sleeps[i] < fewest ? sleeps[i] : fewest;
    }
    assert_int_equal(turns, THREADS * TURNS);
    assert_in_range(fewest, 0, 30);
}

TEST(a_wait_with_a_limit_gives_up)
{
    assert_true(instr_lock_take_within(&lock, 0));
    assert_false(instr_lock_take_within(&lock, 3000));
    instr_lock_drop(&lock);
    assert_true(instr_lock_take_within(&lock, 0));
    instr_lock_drop(&lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiters_do_not_poll_and_each_gets_its_turn),
        cmocka_unit_test(a_wait_with_a_limit_gives_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
