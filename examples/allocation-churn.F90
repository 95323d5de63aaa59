! `mix` runs for every column of the grid, and allocates its few work arrays each time.
! Built with -DFIXED, they are allocated once and saved.
module physics
  implicit none
contains
  subroutine mix(column)
    real(8), intent(inout) :: column(:)
    real(8), allocatable :: below(:), above(:), flux(:)
#ifdef FIXED
    save below, above, flux
#endif
    integer :: levels

    levels = size(column)
    if (.not. allocated(flux)) allocate (below(200*levels), above(200*levels), flux(200*levels)) ! FAULT
    below(1:levels - 1) = 0.1d0*column(1:levels - 1)
    above(1:levels - 1) = 0.1d0*column(2:levels)
    flux(1:levels - 1) = above(1:levels - 1) - below(1:levels - 1)
    column(1:levels - 1) = column(1:levels - 1) + flux(1:levels - 1) + 1d-3
  end subroutine
end module

program columns
  use physics
  implicit none
  integer, parameter :: levels = 4, points = 2000, steps = 4000
  real(8) :: temperature(levels, points)
  integer :: step, point

  temperature = 280
  do step = 1, steps
    do point = 1, points
      call mix(temperature(:, point))
    end do
  end do
  print '(a, f10.3)', 'mean', sum(temperature)/size(temperature)
end program
