! Unlike an allocatable array, a pointer's target is not freed when its subroutine returns. So every step loses
! 1.6 MB, and a long run would fill the node. Built with -DFIXED, `relax` deallocates it.
module solver
  implicit none
contains
  subroutine relax(field)
    real(8), intent(inout) :: field(:)
    real(8), pointer :: residual(:)
    integer :: sweep

    allocate (residual(size(field))) ! FAULT
    do sweep = 1, 6
      residual = sqrt(field + sweep) - field
      field = field + 0.5d0*residual
    end do
#ifdef FIXED
    deallocate (residual)
#endif
  end subroutine
end module

program leaking
  use solver
  implicit none
  integer, parameter :: cells = 200000, steps = 250
  real(8), allocatable :: field(:)
  integer :: step

  allocate (field(cells))
  field = 1
  do step = 1, steps
    call relax(field)
  end do
  print '(a, f10.3)', 'mean', sum(field)/cells
end program
