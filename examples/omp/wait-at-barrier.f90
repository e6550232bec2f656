! Wait at explicit Barrier: thread 1 waits 300 ms for thread 0.
include 'example.inc'

program wait_at_barrier
  use example
  implicit none

  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) call work(delay)
  !$omp barrier
  call work(10)
  !$omp end parallel
end program
