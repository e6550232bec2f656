// Planted waits for a mutex, a condition and a join, beside a million locks that nobody waits for.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>
#include <unistd.h>

#define PHASE __attribute__((noinline)) void

static std::mutex guard;
static std::condition_variable changed;
static bool is_ready;
static long count;

PHASE contend()
{
    const std::lock_guard<std::mutex> held(guard);
    count++;
}

PHASE await_ready()
{
    std::unique_lock<std::mutex> held(guard);
    changed.wait(held, [] { return is_ready; });
}

PHASE helper()
{
    contend();
    await_ready();
    usleep(250000);
}

int main()
{
    for (int i = 0; i < 1000000; i++) {
        const std::lock_guard<std::mutex> held(guard);
        count++;
    }

    guard.lock();
    std::thread other(helper);
    usleep(400000);
    guard.unlock();

    usleep(300000);
    guard.lock();
    is_ready = true;
    guard.unlock();
    changed.notify_one();

    other.join();
    std::printf("%ld\n", count);
}
