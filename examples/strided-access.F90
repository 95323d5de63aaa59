! Fortran keeps the first index's elements together, and the inner loop runs over the last: it sums each column of
! air from the ground up. With -DFIXED the loops are swapped, and all columns are summed a level at a time.
program moisture
  implicit none
  integer, parameter :: nx = 400, ny = 400, levels = 120, steps = 12
  real(8), allocatable :: humidity(:, :, :), density(:, :, :), water(:, :)
  integer :: i, j, k, step
  allocate (humidity(nx, ny, levels), density(nx, ny, levels), water(nx, ny))
  humidity = 0.01d0
  density = 1.2d0
  water = 0
  do step = 1, steps
#ifdef FIXED
    do k = 1, levels
      do j = 1, ny
        do i = 1, nx
          water(i, j) = water(i, j) + humidity(i, j, k) * density(i, j, k)
        end do
      end do
    end do
#else
    do i = 1, nx
      do j = 1, ny
        do k = 1, levels
          water(i, j) = water(i, j) + humidity(i, j, k) * density(i, j, k) ! FAULT
        end do
      end do
    end do
#endif
  end do
  print '(a, f0.4)', 'water ', water(7, 9)
end program
