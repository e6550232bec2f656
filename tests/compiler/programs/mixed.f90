! Gives other numbers if its two languages run on two OpenMP runtimes.
program mixed
  use omp_lib
  implicit none
  integer :: in_fortran, in_c, shared_sum

  in_fortran = 0
  shared_sum = 0
  !$omp parallel num_threads(3) reduction(+:in_fortran)
  in_fortran = in_fortran + omp_get_thread_num()
  !$omp end parallel
  call count_in_c(in_c)
  !$omp parallel num_threads(3)
  call share_in_c(shared_sum)
  !$omp end parallel
  print '(i0,1x,i0,1x,i0)', in_fortran, in_c, shared_sum
end program
