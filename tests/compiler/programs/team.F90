! A parallel loop that needs the preprocessor, a module and an included file.
program team
  use sizes
  implicit none
  include 'team.inc'
  total = 0
  !$omp parallel do reduction(+:total) num_threads(2)
  do i = 1, COUNT
    total = total + factor * i
  end do
  print '(a,i0)', 'sum ', total
end program
