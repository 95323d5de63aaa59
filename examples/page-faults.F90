! The work array of `smooth` is freed at every return. The allocator gives so large a block back to the kernel,
! which has to clear and map every page again at the next call. Built with -DFIXED, the array is saved.
program smoothing
  use mpi_f08
  implicit none
  integer, parameter :: n = 2200, steps = 30
  real(8), allocatable :: height(:, :)
  real(8) :: total
  integer :: rank, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  allocate (height(n, n))
  height = rank
  height(n/2, n/2) = 1000
  do step = 1, steps
    call smooth(height)
    call MPI_Allreduce(height(n/2, n/2), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  end do

  if (rank == 0) print '(a, f10.3)', 'summit', total
  call MPI_Finalize()
contains
  subroutine smooth(field)
    real(8), intent(inout) :: field(n, n)
    real(8), allocatable :: work(:, :)
#ifdef FIXED
    save work
#endif
    integer :: j

    if (.not. allocated(work)) allocate (work(n, n)) ! FAULT
    do j = 2, n - 1
      work(:, j) = 0.5d0*field(:, j) + 0.25d0*(field(:, j - 1) + field(:, j + 1))
    end do
    field(:, 2:n - 1) = work(:, 2:n - 1)
  end subroutine
end program
