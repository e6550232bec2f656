  integer :: i, total
