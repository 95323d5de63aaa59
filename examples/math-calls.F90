! A real exponent makes the compiler call pow, even when it is a whole number. With -DFIXED it is an integer.
program radiation
  implicit none
  integer, parameter :: layers = 2000, steps = 30000
  real(8) :: temperature(layers), emitted(layers)
  integer :: step, i

  temperature = [(1 + 1d0*i/layers, i=1, layers)]
  do step = 1, steps
    do i = 1, layers
#ifdef FIXED
      emitted(i) = 0.1d0*temperature(i)**4
#else
      emitted(i) = 0.1d0*temperature(i)**4.0d0 ! FAULT
#endif
    end do
    do i = 2, layers
      temperature(i) = 0.5d0*temperature(i - 1) + (0.5d0*temperature(i) + 0.01d0*(0.3d0 - emitted(i)))
    end do
  end do
  print '(a, f10.5)', 'temperature', temperature(layers/2)
end program
