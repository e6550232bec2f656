// Allocates known amounts in functions of their own.
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART extern "C" __attribute__((noinline))

namespace
{
struct alignas(256) aligned {
    char bytes[512];
};
void *volatile kept;
volatile size_t too_much = SIZE_MAX / 2;
} // namespace

APART void churn()
{
    for (int i = 0; i < 100; i++) {
        kept = malloc(1000);
        free(kept);
    }
}

APART void *hold()
{
    return kept = calloc(1000, 1000);
}

APART void spike()
{
    kept = new char[5000000];
    delete[] static_cast<char *>(kept);
}

APART void leak()
{
    void *block = nullptr;
    kept = posix_memalign(&block, 64, 100) == 0 ? block : nullptr;
    kept = aligned_alloc(64, 128);
    kept = memalign(64, 64);
    kept = new aligned;
}

APART bool grow()
{
    kept = malloc(10);
    void *volatile grown = realloc(kept, 30000);
    void *volatile refused = realloc(grown, too_much);
    return !refused && errno == ENOMEM; // NOLINT(clang-analyzer-unix.Malloc): a planted leak
}

APART void *produce(void *)
{
    for (int i = 0; i < 2000; i++) {
        void *volatile block = malloc(8);
        free(block);
    }
    return malloc(700);
}

int main()
{
    churn();
    void *held = hold();
    spike();
    free(held);
    leak();
    bool is_right = grow();

    pthread_t threads[3];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, produce, nullptr);
    for (pthread_t thread : threads) {
        pthread_join(thread, &held);
        free(held);
    }

    if (fork() == 0) {
        kept = malloc(1);
        _exit(0);
    }
    int status = 1;
    wait(&status);
    return is_right && status == 0 ? 0 : 1;
}
