subroutine independent_triad(n, a, b, c)
  integer :: n, i
  real(8) :: a(n), b(n), c(n)
  !$omp parallel do num_threads(2)
  do i = 1, n
    a(i) = b(i) + 3 * c(i)
  end do
end subroutine

subroutine carried_sweep(n, a)
  integer :: n, i
  real(8) :: a(n)
  do i = 2, n - 1
    a(i) = 0.5d0 * (a(i - 1) + a(i + 1))
  end do
end subroutine

program sweeps
  real(8), save :: a(1000), b(1000) = 1, c(1000) = 2
  external :: independent_triad, carried_sweep
  call independent_triad(1000, a, b, c)
  call carried_sweep(1000, a)
  print '(f4.1)', a(500)
end program
