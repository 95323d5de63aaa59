! Every thread adds to one sum, atomically. With -DFIXED each has its own, in a reduction.
program integral
  implicit none
  integer, parameter :: points = 40000000
  integer :: point
  real(8) :: area, x
  area = 0
#ifdef FIXED
  !$omp parallel do private(x) reduction(+:area)
#else
  !$omp parallel do private(x)
#endif
  do point = 1, points
    x = point * (1d0 / points)
#ifndef FIXED
    !$omp atomic ! FAULT
#endif
    area = area + x * (1 - x) ! FAULT
  end do
  print '(a, f0.6)', 'area ', area / points
end program
