! Taskwait: thread 0 waits 300 ms for a task that thread 1 runs.
include 'example.inc'

program taskwait
  use example
  implicit none

  !$omp parallel num_threads(2)
  !$omp master
  !$omp task
  call work(100 + delay)
  !$omp end task
  call work(100)
  !$omp taskwait
  !$omp end master
  !$omp end parallel
end program
