! MPI 4 through each Fortran binding, on two ranks and without MPI_Init: -DBINDING=77, 90 or 2008.
! With -DLARGE, mpi_f08 gets large counts.
program mpi4
#include "binding.inc"
#ifdef LARGE
  integer(kind=MPI_COUNT_KIND) :: two = 2, counts(2) = [1, 2]
  integer(kind=MPI_ADDRESS_KIND) :: places(2) = [0, 2]
#else
  integer :: two = 2, counts(2) = [1, 2], places(2) = [0, 2]
#endif
  integer(kind=MPI_COUNT_KIND) :: part = 2
  integer :: rank, error
  integer, asynchronous :: out(4), in(4)
  HANDLE(MPI_Session) :: session
  HANDLE(MPI_Group) :: group
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: request

  call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session, error)
  call MPI_Group_from_session_pset(session, 'mpi://WORLD', group, error)
  call MPI_Comm_create_from_group(group, 'all', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, error)
  call MPI_Comm_rank(comm, rank, error)
  out = rank + 1

  call MPI_Allgatherv(out, counts(rank + 1), MPI_INTEGER, in, counts, places, MPI_INTEGER, comm, error)
  if (in(1) /= 1 .or. in(4) /= 2) error stop 1

  call MPI_Isendrecv(out, two, MPI_INTEGER, 1 - rank, 1, in, two, MPI_INTEGER, 1 - rank, 1, comm, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! the exchange
  if (in(2) /= 2 - rank) error stop 2

  call MPI_Allreduce_init(out, in, two, MPI_INTEGER, MPI_SUM, comm, MPI_INFO_NULL, request, error)
  call MPI_Start(request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Request_free(request, error)
  if (in(2) /= 3) error stop 3

  if (rank == 0) then
    call MPI_Psend_init(out, 2, part, MPI_INTEGER, 1, 2, comm, MPI_INFO_NULL, request, error)
    call MPI_Start(request, error)
    call MPI_Pready(1, request, error)
    call MPI_Pready_range(0, 0, request, error)
  else
    call MPI_Precv_init(in, 2, part, MPI_INTEGER, 0, 2, comm, MPI_INFO_NULL, request, error)
    call MPI_Start(request, error)
  end if
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Request_free(request, error)
  if (rank == 1 .and. any(in /= 1)) error stop 4

  call MPI_Comm_free(comm, error)
  call MPI_Group_free(group, error)
  call MPI_Session_finalize(session, error)
end program
