! A chain of tail calls between two files. Compile it twice, once with -DOTHER_FILE.
#ifdef OTHER_FILE
recursive subroutine pong(left, total)
  integer :: left, total
  total = total + 2
  call ping(left, total)
end subroutine
#else
recursive subroutine ping(left, total)
  integer :: left, total
  left = left - 1
  if (left >= 0) call pong(left, total)
end subroutine

program chains
  integer :: left = 200000, total = 0
  call ping(left, total)
  print '(i0)', total
end program
#endif
