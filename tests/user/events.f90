program events
  use instr
  implicit none
  type(instr_event) :: kernel
  type(instr_stage) :: solve
  character(20) :: padded = 'Kernel'
  integer :: i

  call instr_event_register(padded, kernel)
  call instr_stage_register('Solve', solve)
  call instr_stage_push(solve)
  do i = 1, 4
    if (i == 4) call instr_recording_off()
    call instr_event_begin(kernel)
    call instr_log_flops(10d0)
    call instr_log_bytes(80d0)
    call instr_event_end(kernel)
  end do
  call instr_recording_on()
  call instr_stage_pop()
end program
