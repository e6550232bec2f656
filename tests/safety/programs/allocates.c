/* Threads that allocate and share a mutex. With OWN_ALLOCATOR, malloc takes a mutex too. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OWN_ALLOCATOR
/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;

static volatile size_t classes;

/* It has probes, which run while the mutex is held. */
__attribute__((noinline)) static void classify(size_t size)
{
    for (; size > 0; size /= 2)
        classes++;
}

void *malloc(size_t size)
{
    pthread_mutex_lock(&heap);
    classify(size);
    void *block = __libc_malloc(size);
    pthread_mutex_unlock(&heap);
    return block;
}

void *calloc(size_t count, size_t size)
{
    pthread_mutex_lock(&heap);
    classify(size);
    void *block = __libc_calloc(count, size);
    pthread_mutex_unlock(&heap);
    return block;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t total;

__attribute__((noinline)) static void *churn(void *unused)
{
    for (size_t size = 1; size <= 2000; size++) {
        char *volatile block = calloc(size, 64);
        pthread_mutex_lock(&mutex);
        total += size + (size_t)block[size];
        pthread_mutex_unlock(&mutex);
        free(block);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return printf("%zu\n", total) < 0;
}
