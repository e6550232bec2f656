! The MPI and OpenMP waits of planted.c. It takes mpif.h, which every compiler can read.
program planted
    implicit none
#ifdef WITH_MPI
    include 'mpif.h'
    integer :: level, error
#endif
    !$ integer, external :: omp_get_thread_num
    integer :: rank, value
    rank = 0
    value = 42
#ifdef WITH_MPI
    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
#endif
    if (rank == 0) call prepare()
#ifdef WITH_MPI
    call exchange(rank, value)
#endif
    !$omp parallel num_threads(2)
    !$ if (omp_get_thread_num() == 0) call refine()
    !$omp barrier
    !$omp end parallel
#ifdef WITH_MPI
    call MPI_Finalize(error)
#endif
    if (value /= 42) stop 1
end program
