// A producer and a consumer that hand control straight to each other, and move to a new thread
// halfway. Each handover must be a jump.
#if __cplusplus >= 202002L // the linter reads C++17
#include <coroutine>
#include <cstdio>
#include <thread>

struct Routine {
    struct promise_type {
        Routine get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

struct SwitchTo : std::suspend_always {
    std::coroutine_handle<> next;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) const noexcept
    {
        return next;
    }
};

constexpr long items = 100000;
Routine producer, consumer;
long item, total;

__attribute__((noinline)) void digest()
{
    for (long rest = item; rest; rest /= 1000)
        total += rest % 2;
}

Routine produce()
{
    for (item = 0; item < items; item++) {
        if (item == items / 2)
            co_await std::suspend_always{};
        co_await SwitchTo{{}, consumer.handle};
    }
}

Routine consume()
{
    for (;;) {
        digest();
        co_await SwitchTo{{}, producer.handle};
    }
}

int main()
{
    producer = produce();
    consumer = consume();
    producer.handle.resume();
    std::thread([] { producer.handle.resume(); }).join();
    std::printf("%ld\n", total);
    producer.handle.destroy();
    consumer.handle.destroy();
}
#endif
