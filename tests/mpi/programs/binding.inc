! Opens a program for -DBINDING=77, 90 or 2008. HANDLE(kind) is that binding's type of handle.
#if BINDING == 2008
  use mpi_f08
#define HANDLE(kind) type(kind)
#else
#if BINDING == 90
  use mpi
#endif
#define HANDLE(kind) integer
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
