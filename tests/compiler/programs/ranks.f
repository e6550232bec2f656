c     The least that uses MPI through mpif.h.
      program ranks
      include 'mpif.h'
      integer size, status
      call mpi_init(status)
      call mpi_barrier(mpi_comm_world, status)
      call mpi_comm_size(mpi_comm_world, size, status)
      print '(a,i0)', 'ranks ', size
      call mpi_finalize(status)
      end
