! Limited Parallelism: thread 2 is left out of a team that runs for 300 ms.
include 'example.inc'

program limited_parallelism
  use example
  implicit none

  !$omp parallel num_threads(3)
  call work(10)
  !$omp end parallel
  !$omp parallel num_threads(2)
  call work(delay)
  !$omp end parallel
end program
