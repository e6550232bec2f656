! Critical Contention: the second thread to arrive waits 300 ms for the first to leave.
include 'example.inc'

program critical_contention
  use example
  implicit none

  !$omp parallel num_threads(2)
  !$omp barrier
  !$omp critical
  call work(delay)
  !$omp end critical
  !$omp end parallel
end program
