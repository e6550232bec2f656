! Every construct in free form, and the clauses that rewriting moves. Prints what they compute.
module work
  use omp_lib, my_number => omp_get_thread_num
  implicit none (type, external)
  integer :: counter
  !$omp threadprivate(counter)
contains
  integer function ticket()
    integer, save :: calls = 0
    calls = calls + 1
    ticket = calls
  end function

  subroutine loops()
    integer :: i, j, last, offset, total, order
    real :: field(8)
    total = 0; order = 0; offset = 5
    !$omp parallel default(none) & ! a comment
    ! and a line between
    !$omp   shared(total, last, order, field) first&
    !$omp&private(offset)
    !$omp do reduction(+:total) lastprivate(last) schedule(dynamic, 3)
    outer: do i = 0, 99
      if (i == 3) cycle outer
      total = total + i + offset; last = i
    end do outer
    !$omp master
    print '(a, 2i6)', 'it''s !$omp end master &
      &still text', total, last
    !$omp end master
    !$OMP DO ORDERED SCHEDULE(STATIC, 1)
    do i = 1, 4
      !$omp ordered
      order = 10 * order + i
      !$omp end ordered
    enddo
    !$OMP ENDDO NOWAIT
    !$omp workshare
    field = 2
    !$omp end workshare
    !$omp end parallel
    !$omp parallel do default(none) firstprivate(offset) lastprivate(offset, i) reduction(+:total)
    do i = 1, 9
      do j = 1, 3
        total = total + i * j
        if (i == 9) offset = offset + j
      end do
    end do
    !$omp parallel workshare
    field = field * 3
    !$omp end parallel workshare
    print '(5i6)', order, offset, i, total, int(sum(field))
    ! The bounds and the chunk size are evaluated once, outside the reach of default(none).
    last = 2
    !$omp parallel do default(none) collapse(2) schedule(dynamic, ticket()) shared(last)
    rows: do i = 1, last
      do j = 1, ticket() + order - 1234
        !$omp atomic
        last = last + 1
      end do
    end do rows
    print '(2i6)', last, ticket()
  end subroutine

  subroutine blocks()
    integer :: a, b, seen, passed, old
    counter = 7
    seen = 0
    !$omp parallel copyin(counter) private(passed, old)
    !$omp sections lastprivate(b)
    a = counter
    !$omp section
    b = counter + 1
    !$omp end sections
    !$omp single
    passed = a + b
    !$omp end single copyprivate(passed)
    !$omp critical (Tally)
    seen = seen + passed
    !$omp end critical (tally)
    !$omp barrier
    !$omp single
    seen = seen * 2
    !$omp end single
    !$omp atomic
    seen = seen + 1
    !$omp atomic update
    seen = seen + 1
    !$omp end atomic
    !$omp atomic capture
    old = seen
    seen = seen + 1
    !$omp end atomic
    !$omp flush(seen)
    !$omp end parallel
    print '(3i6)', a, b, seen
  end subroutine

  subroutine tasks()
    integer :: x, y, i, doubled(6)
    !$omp parallel
    !$omp single
    !$omp task default(none) shared(x)
    x = 20
    !$omp end task
    !$omp taskwait
    !$omp taskgroup
    !$omp task untied
    y = x + 1
    !$omp end task
    !$omp end taskgroup
    !$omp end single nowait
    !$omp end parallel
    print '(i6)', y
#ifndef __flang__
    !$omp parallel master taskloop num_tasks(3)
    do i = 1, 6
      doubled(i) = twice(i)
    end do
    print '(i6)', sum(doubled)
#endif
  contains
    integer function twice(n)
      integer, intent(in) :: n
      twice = 2 * n
    end function
  end subroutine

  subroutine locks()
    integer(omp_lock_kind) :: lock(2)
    integer(omp_nest_lock_kind) :: nest
    integer :: total
    total = 0
    call omp_init_lock(lock(2))
    !$ call omp_init_nest_lock(nest)
    !$omp parallel
    call omp_set_lock(svar=lock(2)); total = total + 1; call omp_unset_lock(lock(2))
    do while (.not. omp_test_lock( &
      lock(2)))
    end do
    !$ CALL OMP_SET_NEST_LOCK(nest)
    total = total + omp_test_nest_lock(nest)
    call omp_unset_nest_lock(nest)
    call omp_unset_nest_lock(nest)
    if (total > 0) call omp_unset_lock(lock(2))
    !$omp end parallel
    print '(a, i6)', 'call omp_set_lock(x)', total
  end subroutine
end module

program constructs
  use work
  implicit none
  interface
    subroutine unused(x)
      implicit none
      real :: x
    end subroutine
  end interface
  integer :: members
  !$pomp inst begin(loops)
  call loops()
  !$POMP INST END(LOOPS)
  !$pomp inst begin(blocks)
  call blocks()
  !$pomp inst end(blocks)
  !pomp$ inst begin(tasks)
  call tasks()
  !pomp$ inst end(tasks)
  !$pomp inst begin(locks)
  call locks()
  !$pomp inst end(locks)
  members = 0
  call omp_set_max_active_levels(2)
  !$omp parallel reduction(+:members)
  !$omp parallel num_threads(3) reduction(+:members)
  members = members + 1
  !$omp end parallel
  !$omp end parallel
  print '(2i6)', members, __LINE__
end
