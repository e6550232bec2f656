! Flush: each of two threads flushes 100 times. A flush waits for no thread, so there is no wait
! to plant.
include 'example.inc'

program flush
  use example
  implicit none
  integer :: i

  !$omp parallel num_threads(2)
  do i = 1, 100
    call work(0)
    !$omp flush
  end do
  !$omp end parallel
end program
