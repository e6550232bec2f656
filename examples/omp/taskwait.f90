! Taskwait: thread 0 waits 900 ms for a task that thread 1 runs.
include 'example.inc'

program taskwait
  use example
  implicit none
  logical, volatile :: started = .false.

  !$omp parallel num_threads(2)
  !$omp master
  !$omp task
  started = .true.
  call work(3 * delay)
  !$omp end task
  do while (.not. started)
    call work(1)
  end do
  !$omp taskwait
  !$omp end master
  !$omp end parallel
end program
