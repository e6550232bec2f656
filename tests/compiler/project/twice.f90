module arithmetic
  use iso_c_binding
contains
  integer(c_int) function twice(number) bind(c)
    integer(c_int), value :: number
    integer(c_int), volatile :: sum
    sum = 0
    do while (sum < 2 * number)
      sum = sum + 1
    end do
    twice = sum
  end function
end module
