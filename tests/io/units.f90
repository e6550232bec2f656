! Writes 10,000 lines of 9 bytes and a stream of 800,000, and reads the stream again.
program units
  implicit none
  double precision :: field(100000) = 1
  integer :: i

  open (10, file='text.txt')
  do i = 1, 10000
    write (10, '(i8)') i
  end do
  close (10)
  open (11, file='field.bin', access='stream')
  write (11) field
  close (11)
  open (11, file='field.bin', access='stream')
  read (11) field
  close (11)
end program
