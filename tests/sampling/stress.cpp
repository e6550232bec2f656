/* stress SECONDS PLUGIN: threads do at once all that makes sampling hard. Prints how many calls
 * went wrong, and how often each task ran. An alarm ends it if it hangs. */
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdexcept>
#include <string>
#include <sys/select.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::atomic<int> failures;
static std::atomic<bool> is_over;
static const char *plugin;

static void expect(bool is_right, const char *call)
{
    if (!is_right && failures++ < 10)
        printf("%s: %s\n", call, strerror(errno));
}

__attribute__((noinline)) static void throw_from(int depth)
{
    std::string text(40, 'x');
    if (depth == 0)
        throw std::runtime_error(text);
    if (depth > 0)
        throw_from(depth - 1);
}

static void throwing(long round)
{
    try {
        throw_from((int)(round % 20));
        expect(false, "throw");
    } catch (const std::runtime_error &error) {
        expect(strlen(error.what()) == 40, "catch");
    }
}

static void allocating(long round)
{
    std::map<long, std::vector<char>> blocks;
    for (long i = 0; i < 100; i++)
        blocks[i].resize((size_t)(round + i) * 7919 % (i ? 4000 : 1 << 20));
}

static void expect_success(pid_t child, const char *call)
{
    int status = -1;
    expect(child > 0 && waitpid(child, &status, 0) == child && status == 0, call);
}

static void forking(long round)
{
    char name[] = "true", *arguments[] = {name, nullptr}, *environment[] = {nullptr};
    pid_t child = -1;
    if (round % 8 == 0)
        posix_spawnp(&child, name, nullptr, nullptr, arguments, environment);
    else if ((child = fork()) == 0)
        _exit(0);
    expect_success(child, "a child");
}

static void loading(long round)
{
    void *library = dlopen(plugin, round % 2 ? RTLD_NOW : RTLD_LAZY);
    auto work = library ? (void (*)(long))dlsym(library, "run_plugin") : nullptr;
    expect(work, "dlopen");
    if (work)
        work(round % 16 ? 1000 : 300000);
    expect(library && dlclose(library) == 0, "dlclose");
}

static void blocking(long round)
{
    static const timespec moment = {0, 1000};
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, round % 2 ? &all : &none, nullptr);
    timeval instant = {0, 1};
    expect(nanosleep(&moment, nullptr) == 0, "nanosleep");
    expect(select(0, nullptr, nullptr, nullptr, &instant) == 0, "select");
    expect(poll(nullptr, 0, 0) == 0, "poll");
    expect(ppoll(nullptr, 0, &moment, &none) == 0, "ppoll");

    sem_t never;
    timespec now;
    sem_init(&never, 0, 0);
    clock_gettime(CLOCK_REALTIME, &now);
    expect(sem_timedwait(&never, &now) < 0 && errno == ETIMEDOUT, "sem_timedwait");
}

static void *await_cancellation(void *)
{
    for (;;) {
        allocating(0);
        poll(nullptr, 0, 0);
    }
}

static void ending(long round)
{
    pthread_t thread;
    void *result = nullptr;
    expect(pthread_create(&thread, nullptr, await_cancellation, nullptr) == 0, "pthread_create");
    for (long i = 0; i < round % 100; i++)
        allocating(i);
    pthread_cancel(thread);
    expect(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED, "pthread_join");
}

struct task {
    const char *name;
    void (*run)(long round);
    long rounds;
};

static void repeat(task *own)
{
    do
        own->run(own->rounds++);
    while (!is_over);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    unsigned seconds = (unsigned)atoi(argv[1]);
    plugin = argv[2];
    alarm(seconds + 120);
    task tasks[] = {{"throwing", throwing, 0}, {"allocating", allocating, 0},
                    {"forking", forking, 0},   {"loading", loading, 0},
                    {"blocking", blocking, 0}, {"ending", ending, 0}};
    std::vector<std::thread> threads;
    for (task &own : tasks)
        threads.emplace_back(repeat, &own);
    expect(sleep(seconds) == 0, "sleep");
    is_over = true;
    for (std::thread &thread : threads)
        thread.join();
    printf("failures %d\n", failures.load());
    for (const task &own : tasks)
        printf("%s %ld\n", own.name, own.rounds);
    return 0;
}
