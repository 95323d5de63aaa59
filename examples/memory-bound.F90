! Each array statement is a loop of its own, through arrays that no cache holds. With -DFIXED one loop does all.
program tracer
  implicit none
  integer, parameter :: cells = 10000000, steps = 50
  real(8), allocatable :: amount(:), source(:)
  integer :: i, step
  allocate (amount(cells), source(cells))
  amount = 1
  source = 2
  do step = 1, steps
#ifdef FIXED
    do i = 1, cells
      amount(i) = min(max(0.9d0 * amount(i) + 0.1d0 * source(i), 0d0), source(i))
    end do
#else
    amount = 0.9d0 * amount ! FAULT
    amount = amount + 0.1d0 * source ! FAULT
    amount = max(amount, 0d0) ! FAULT
    amount = min(amount, source) ! FAULT
#endif
  end do
  print '(a, f0.6)', 'amount ', amount(7)
end program
