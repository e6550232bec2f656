! What the example programs share. Each plants one wait of a known length.
module example
  use iso_c_binding
  use omp_lib
  implicit none

  ! The usual planted wait, in milliseconds.
  integer, parameter :: delay = 300

  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end function
  end interface
contains
  ! Stands for computation. It sleeps, so that it takes the same time on a busy machine.
  subroutine work(milliseconds)
    integer, intent(in) :: milliseconds
    if (usleep(1000 * milliseconds) /= 0) error stop 'the sleep was interrupted'
  end subroutine
end module
