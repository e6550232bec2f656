! Wait at implicit Barrier, less tasks: one thread spends 500 ms in the barrier of `single`, but
! runs a task for 200 ms of them, so it waits 300 ms.
include 'example.inc'

program tasks_in_barrier
  use example
  implicit none

  !$omp parallel num_threads(2)
  !$omp single
  !$omp task
  call work(200)
  !$omp end task
  call work(200 + delay)
  !$omp end single
  call work(10)
  !$omp end parallel
end program
