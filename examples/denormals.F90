! A wave dies away in an absorbing layer, until it is too small for a normal number, and stays there. Many
! processors take a hundred times as long over those. With -DFIXED they are flushed to zero.
program absorber
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: cells = 2000, steps = 100000
  real :: wave(cells)
  integer :: i, step
#ifdef FIXED
  call ieee_set_underflow_mode(gradual=.false.)
#endif
  wave = 1
  do step = 1, steps
    do i = 2, cells
      wave(i) = 0.9 * wave(i) + 0.05 * wave(i - 1) ! FAULT
    end do
    wave(1) = wave(cells)
  end do
  print '(a, f0.6)', 'wave ', wave(7)
end program
