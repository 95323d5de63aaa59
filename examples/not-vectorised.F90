! A reaction in cells that fit the cache. At -O2, GCC vectorises no loop whose length it does not know.
! The fix needs no change to the source: -O3 -march=native
module chemistry
  implicit none
contains
  subroutine react(cells, fuel, air, step)
    integer, intent(in) :: cells
    real(8), intent(inout) :: fuel(cells), air(cells)
    real(8), intent(in) :: step
    integer :: i
    real(8) :: burnt
    do i = 1, cells
      burnt = step * fuel(i) * air(i) * (1 + air(i) * (0.5d0 + 0.25d0 * air(i))) ! FAULT
      fuel(i) = fuel(i) - burnt + step * (1 - fuel(i)) ! FAULT
      air(i) = air(i) - 2 * burnt + step * (1 - air(i)) ! FAULT
    end do
  end subroutine
end module

program flame
  use chemistry
  implicit none
  real(8), allocatable :: fuel(:), air(:)
  integer :: cells, step
  cells = 2000 + command_argument_count()
  allocate (fuel(cells), air(cells))
  fuel = 1
  air = 1
  do step = 1, 300000
    call react(cells, fuel, air, 1d-3)
  end do
  print '(a, f0.6)', 'fuel ', fuel(7)
end program
