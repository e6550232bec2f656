! first and second each compute for 0.2 s. Their symbols hold a dot, before the name.
module shapes
  interface
    module subroutine both(x)
      real(8), intent(inout) :: x
    end subroutine
  end interface
end module

submodule (shapes) detail
contains
  module subroutine both(x)
    real(8), intent(inout) :: x
    real(8) :: until
    call cpu_time(until)
    call first(x, until + 0.2d0)
    call second(x, until + 0.4d0)
  end subroutine

  subroutine first(x, until)
    real(8) :: x, until, now
    integer :: i
    now = 0
    do while (now < until)
      do i = 1, 500000
        x = sqrt(x + 2)
      end do
      call cpu_time(now)
    end do
  end subroutine

  subroutine second(x, until)
    real(8) :: x, until, now
    integer :: i
    now = 0
    do while (now < until)
      do i = 1, 500000
        x = sqrt(x + 5)
      end do
      call cpu_time(now)
    end do
  end subroutine
end submodule

program main
  use shapes
  real(8) :: x = 1
  call both(x)
  print *, x
end program
