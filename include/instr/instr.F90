! Named events, stages, flops and bytes: see instr.h for what each routine does.
!
! Compile this file with your program, since a compiled module fits only one compiler. Without the
! wrapper compiler, which defines INSTR_ENABLED, the routines are empty and need no library.
module instr
  use, intrinsic :: iso_c_binding, only: c_double, c_intptr_t
  implicit none
  private :: c_double, c_intptr_t

  type, bind(c) :: instr_event
    integer(c_intptr_t) :: handle = 0
  end type

  type, bind(c) :: instr_stage
    integer(c_intptr_t) :: handle = 0
  end type

! The same lines declare the library's routines, or define empty ones.
#ifdef INSTR_ENABLED
#define INSTR_IMPORT import
#define INSTR_UNUSED(argument)
  interface
#else
#define INSTR_IMPORT
#define INSTR_UNUSED(argument) if (.false.) print *, argument
contains
#endif

  subroutine instr_event_register(name, event)
    INSTR_IMPORT
    character(*), intent(in) :: name
    type(instr_event), intent(inout) :: event
    INSTR_UNUSED(name)
    INSTR_UNUSED(event)
  end subroutine

  subroutine instr_event_begin(event)
    INSTR_IMPORT
    type(instr_event), intent(in) :: event
    INSTR_UNUSED(event)
  end subroutine

  subroutine instr_event_end(event)
    INSTR_IMPORT
    type(instr_event), intent(in) :: event
    INSTR_UNUSED(event)
  end subroutine

  subroutine instr_stage_register(name, stage)
    INSTR_IMPORT
    character(*), intent(in) :: name
    type(instr_stage), intent(inout) :: stage
    INSTR_UNUSED(name)
    INSTR_UNUSED(stage)
  end subroutine

  subroutine instr_stage_push(stage)
    INSTR_IMPORT
    type(instr_stage), intent(in) :: stage
    INSTR_UNUSED(stage)
  end subroutine

  subroutine instr_stage_pop()
  end subroutine

  subroutine instr_log_flops(flops)
    INSTR_IMPORT
    real(c_double), intent(in) :: flops
    INSTR_UNUSED(flops)
  end subroutine

  subroutine instr_log_bytes(bytes)
    INSTR_IMPORT
    real(c_double), intent(in) :: bytes
    INSTR_UNUSED(bytes)
  end subroutine

  subroutine instr_recording_off()
  end subroutine

  subroutine instr_recording_on()
  end subroutine

#ifdef INSTR_ENABLED
  end interface
#endif
end module
#undef INSTR_IMPORT
#undef INSTR_UNUSED
