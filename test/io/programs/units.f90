! As the programs that include layers.h. A record has a marker of 4 bytes at each end.
program units
  implicit none
  integer(8), parameter :: values = 2**15, lines = 400
  integer(8) :: blocks, i, j, start, stop, rate, records, text
  real(8) :: block(values)
  character(16) :: argument

  call get_command_argument(1, argument)
  read (argument, *) blocks
  block = 1
  records = 0
  text = 0
  open (10, file='records.dat', form='unformatted')
  open (11, file='text.dat')
  do i = 1, blocks
    do j = 2, values
      block(j) = 0.5d0 * block(j - 1) + j
    end do
    call system_clock(start, rate)
    write (10) block
    call system_clock(stop)
    records = records + stop - start
    write (11, '(es23.15)') block(:lines)
    call system_clock(start)
    text = text + start - stop
  end do
  call system_clock(start)
  rewind (10)
  do i = 1, blocks
    read (10) block
  end do
  call system_clock(stop)
  records = records + stop - start
  print '(a, f12.6, 2(1x, i0))', 'records.dat', real(records, 8) / rate, blocks * (8 * values + 8), blocks * (8 * values + 8)
  print '(a, f12.6, 2(1x, i0))', 'text.dat', real(text, 8) / rate, 0, blocks * lines * 24
end program
