! A module procedure, an internal one and an external one.
module solver
  implicit none
  integer, volatile :: sink = 0
contains
  subroutine step(count)
    integer, intent(in) :: count
    integer :: i
    do i = 1, count
      sink = sink + i
    end do
    call report(sink + 0)
  end subroutine
end module

subroutine report(sum)
  integer, intent(in) :: sum
  print '(a,i0)', 'sum ', sum
end subroutine

program modules
  use solver
  call inner()
contains
  subroutine inner()
    call step(4)
  end subroutine
end program
