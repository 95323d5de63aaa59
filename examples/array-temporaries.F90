! A species' concentrations are a row of the array, so each call copies them into a temporary and back.
! With -DFIXED they are a column, which is in one piece.
module chemistry
  implicit none
contains
  subroutine decay(concentration, cells, rate)
    integer, intent(in) :: cells
    real(8), intent(inout) :: concentration(cells)
    real(8), intent(in) :: rate
    integer :: i
    do i = 2, cells
      concentration(i) = rate*concentration(i - 1) + concentration(i)*0.5d0 + 1
    end do
  end subroutine
end module

program tracers
  use chemistry
  implicit none
  integer, parameter :: species = 64, cells = 8000, steps = 250
  real(8), allocatable :: concentration(:, :)
  integer :: step, s

#ifdef FIXED
  allocate (concentration(cells, species), source=1d0)
#else
  allocate (concentration(species, cells), source=1d0)
#endif
  do step = 1, steps
    do s = 1, species
#ifdef FIXED
      call decay(concentration(:, s), cells, 0.25d0/s)
#else
      call decay(concentration(s, :), cells, 0.25d0/s) ! FAULT
#endif
    end do
  end do
  print '(a, es12.4)', 'total', sum(concentration)
end program
