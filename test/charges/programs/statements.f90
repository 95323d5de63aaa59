! Each subroutine spends its CPU time in one kind of library call. The argument picks whether integers go out as text.
program statements
  implicit none
  real :: start
  integer :: i, numbers(2000)
  real(8) :: field(200, 200)
  character(8) :: mode

  call get_command_argument(1, mode)
  numbers = 12345
  field = 1
  open (10, file='/dev/null', action='write')
  open (11, status='scratch', form='unformatted', access='stream')
  call cpu_time(start)
  do while (running(1))
    if (mode == 'text') call as_text()
  end do
  do while (running(2))
    call as_bytes()
  end do
  do while (running(3))
    call shift(field)
  end do

contains

  logical function running(phase)
    integer, intent(in) :: phase
    real :: now
    call cpu_time(now)
    running = now - start < 0.15 * phase .and. (phase > 1 .or. mode == 'text')
  end function

  subroutine as_text()
    write (10, '(2000i8)') numbers ! @text
  end subroutine

  subroutine as_bytes()
    do i = 1, size(numbers)
      write (11) numbers(i)
    end do
  end subroutine

  subroutine shift(values)
    real(8), intent(inout) :: values(:, :)
    field = cshift(values, 1, 1)
  end subroutine
end program
