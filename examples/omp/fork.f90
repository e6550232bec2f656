! Fork, a part of Thread Management: thread 1 joins the second team a second late. A signal
! handler keeps it away, as a busy operating system might.
include 'example.inc'

module signals
  use example
  implicit none
  integer(c_int), parameter :: sighup = 1

  interface
    type(c_funptr) function signal(number, handler) bind(c)
      import :: c_funptr, c_int
      integer(c_int), value :: number
      type(c_funptr), value :: handler
    end function
    integer(c_intptr_t) function pthread_self() bind(c)
      import :: c_intptr_t
    end function
    integer(c_int) function pthread_kill(thread, number) bind(c)
      import :: c_int, c_intptr_t
      integer(c_intptr_t), value :: thread
      integer(c_int), value :: number
    end function
    integer(c_int) function stall(seconds) bind(c, name='sleep')
      import :: c_int
      integer(c_int), value :: seconds
    end function
  end interface
end module

program late_fork
  use signals
  implicit none
  integer(c_intptr_t) :: worker
  type(c_funptr) :: previous

  ! A handler of our own would be measured. `sleep` gets the signal's number, which is 1.
  previous = signal(sighup, c_funloc(stall))
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) worker = pthread_self()
  !$omp end parallel

  call work(100) ! the worker goes to sleep
  if (pthread_kill(worker, sighup) /= 0) error stop 'the signal was not sent'
  !$omp parallel num_threads(2)
  call work(10)
  !$omp end parallel
end program
