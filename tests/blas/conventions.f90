! Results that depend on hidden string lengths and on how each kind of value is returned.
program conventions
  implicit none
  complex, external :: cdotc
  complex(8), external :: zdotu
  real, external :: snrm2
  integer, external :: ilaenv, izamax
  character, external :: chla_transtype
  complex :: c(2) = [(1, 2), (3, 4)]
  complex(8) :: z(2) = [(1, 2), (3, 4)]
  print *, cdotc(1, c, 1, c(2), 1), zdotu(2, z, 1, z, 1), snrm2(2, [3., 4.], 1), izamax(2, z, 1)
  print *, ilaenv(1, 'DGETRF', ' ', 100, 100, -1, -1), ilaenv(1, 'DGEQRF', ' ', 100, 100, -1, -1)
  print *, chla_transtype(112)
end program
