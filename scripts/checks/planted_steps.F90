! Apart from the main program, since Fortran has no standard way to forbid inlining.
module sleeping
    use iso_c_binding
    implicit none
    interface
        integer(c_int) function usleep(microseconds) bind(c)
            import
            integer(c_int), value :: microseconds
        end function
    end interface
end module

subroutine prepare()
    use sleeping
    if (usleep(800000) /= 0) stop 2
end subroutine

subroutine refine()
    use sleeping
    if (usleep(400000) /= 0) stop 2
end subroutine

#ifdef WITH_MPI
subroutine exchange(rank, value)
    implicit none
    include 'mpif.h'
    integer :: rank, value, error, status(MPI_STATUS_SIZE)
    if (rank == 0) then
        call MPI_Send(value, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
    else
        value = 0
        call MPI_Recv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, status, error)
    end if
end subroutine
#endif
