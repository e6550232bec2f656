! Lock Contention: thread 1 waits 300 ms for a lock that thread 0 holds.
include 'example.inc'

program lock_contention
  use example
  implicit none
  integer(omp_lock_kind) :: lock

  call omp_init_lock(lock)
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 0) then
    call work(delay)
  else
    call omp_set_lock(lock)
  end if
  call omp_unset_lock(lock)
  !$omp end parallel
  call omp_destroy_lock(lock)
end program
