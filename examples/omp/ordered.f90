! Ordered: thread 1 waits 300 ms for its turn, since the iteration before its own is slow.
include 'example.inc'

program ordered
  use example
  implicit none
  integer :: i

  !$omp parallel do ordered num_threads(2) schedule(static, 1)
  do i = 0, 1
    if (i == 0) call work(delay)
    !$omp ordered
    call work(1)
    !$omp end ordered
  end do
end program
