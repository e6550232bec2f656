! Idle Threads: thread 1 has nothing to do for 300 ms between two parallel regions.
include 'example.inc'

program idle_threads
  use example
  implicit none

  !$omp parallel num_threads(2)
  call work(10)
  !$omp end parallel
  call work(delay)
  !$omp parallel num_threads(2)
  call work(10)
  !$omp end parallel
end program
