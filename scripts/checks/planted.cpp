// The waits of planted.c, with the C++ library's threads and an exception on the way.
#include <chrono>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

namespace solver
{

__attribute__((noinline)) void prepare()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(800));
}

__attribute__((noinline)) void refine()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
}

__attribute__((noinline)) void update()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(600));
}

__attribute__((noinline)) void give_up()
{
    throw std::runtime_error("no input");
}

#ifdef WITH_MPI
__attribute__((noinline)) int exchange(int rank)
{
    int value = rank == 0 ? 42 : 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return value;
}
#endif

#ifdef WITH_THREADS
__attribute__((noinline)) void contend()
{
    std::mutex mutex;
    std::promise<void> is_held;
    std::thread holder([&] {
        const std::lock_guard<std::mutex> guard(mutex);
        is_held.set_value();
        update();
    });
    is_held.get_future().wait();
    mutex.lock();
    mutex.unlock();
    refine();
    holder.join();
}
#endif

} // namespace solver

int main()
{
    int rank = 0, value = 0;
    try {
        solver::give_up();
    } catch (const std::runtime_error &) {
        value = 42;
    }
#ifdef WITH_MPI
    int level;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    if (rank == 0)
        solver::prepare();
#ifdef WITH_MPI
    value = solver::exchange(rank);
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            solver::refine();
#pragma omp barrier
        __asm__ volatile("");
    }
#endif
#ifdef WITH_THREADS
    solver::contend();
#endif
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return value != 42;
}
