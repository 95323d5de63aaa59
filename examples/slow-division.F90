! Three velocities are each divided by the cell's density. With -DFIXED they share one reciprocal.
program velocities
  implicit none
  integer, parameter :: cells = 512, steps = 600000
  real(8) :: density(cells), mx(cells), my(cells), mz(cells), u(cells), v(cells), w(cells), total
  integer :: i, step
  density = 1.3d0
  mx = 1
  my = 2
  mz = 3
  total = 0
  do step = 1, steps
    density(1 + modulo(step, cells)) = 1 + 1d-6 * step
    do i = 1, cells
#ifdef FIXED
      u(i) = mx(i) * (1 / density(i))
      v(i) = my(i) * (1 / density(i))
      w(i) = mz(i) * (1 / density(i))
#else
      u(i) = mx(i) / density(i) ! FAULT
      v(i) = my(i) / density(i) ! FAULT
      w(i) = mz(i) / density(i) ! FAULT
#endif
    end do
    i = 1 + modulo(7 * step, cells)
    total = total + u(i) + v(i) + w(i)
  end do
  print '(a, f0.2)', 'total ', total
end program
