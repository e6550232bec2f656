! The same calls through each Fortran binding, on two ranks: -DBINDING=77, 90 or 2008.
program bindings
#include "binding.inc"
  integer :: rank, error, length, which
  integer :: values(4)
  integer(kind=MPI_ADDRESS_KIND) :: address(1), tag_limit
  logical :: flag
  character(len=MPI_MAX_OBJECT_NAME) :: name
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Datatype) :: absolute
  HANDLE(MPI_Request) :: requests(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, tag_limit, flag, error)
  if (.not. flag .or. tag_limit < 32767 .or. MPI_Wtime() < 0) error stop 1

  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Comm_set_name(comm, 'twin', error)
  call MPI_Comm_get_name(comm, name, length, error)
  if (name /= 'twin' .or. length /= 4) error stop 2

  values = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_INTEGER, MPI_SUM, comm, error)
  if (any(values /= 3)) error stop 3

  values = rank
  call MPI_Get_address(values, address(1), error)
  call MPI_Type_create_hindexed(1, [3], address, MPI_INTEGER, absolute, error)
  call MPI_Type_commit(absolute, error)
  if (rank == 1) then
    call MPI_Send(MPI_BOTTOM, 1, absolute, 0, 1, comm, error)
  else
    call MPI_Recv(values, 4, MPI_INTEGER, 1, 1, comm, MPI_STATUS_IGNORE, error) ! the receive
    if (any(values /= [1, 1, 1, 0])) error stop 4
  end if

  call MPI_Irecv(values(1:2), 2, MPI_INTEGER, 1 - rank, 2, comm, requests(1), error)
  call MPI_Isend(values(3:4), 2, MPI_INTEGER, 1 - rank, 2, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)

  call MPI_Iprobe(1 - rank, 9, comm, flag, MPI_STATUS_IGNORE, error)
  call MPI_Ibarrier(comm, requests(2), error)
  call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, error)
  if (flag .or. requests(2) /= MPI_REQUEST_NULL) error stop 5

  call MPI_Type_free(absolute, error)
  call MPI_Comm_free(comm, error)
  call MPI_Finalize(error)
end program
