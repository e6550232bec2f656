! Wait at implicit Barrier: a loop's iterations are uneven, so thread 0 waits 300 ms at its end.
include 'example.inc'

program wait_at_implicit_barrier
  use example
  implicit none
  integer :: i

  !$omp parallel do num_threads(2) schedule(static)
  do i = 0, 1
    call work(10 + i * delay)
  end do
end program
