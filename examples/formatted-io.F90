! Rank 0 gathers the field and writes it as text, while the other ranks wait. With -DFIXED it writes the bytes.
program snapshots
  use mpi_f08
  implicit none
  integer, parameter :: cells = 40000, steps = 20, sweeps = 100
  real(8), allocatable :: part(:), field(:)
  integer :: rank, ranks, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  allocate (part(cells), field(cells*ranks))
  call random_number(part)
  do step = 1, steps
    call smooth(part)
    call MPI_Gather(part, cells, MPI_DOUBLE_PRECISION, field, cells, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD)
    if (rank == 0) call save(field)
    call MPI_Barrier(MPI_COMM_WORLD)
  end do
  call MPI_Finalize()

contains

  subroutine smooth(u)
    real(8), intent(inout) :: u(:)
    integer :: sweep, i
    do sweep = 1, sweeps
      do i = 2, size(u) - 1
        u(i) = 0.25d0*(u(i - 1) + 2*u(i) + u(i + 1))
      end do
    end do
  end subroutine

  subroutine save(u)
    real(8), intent(in) :: u(:)
    integer :: unit
#ifdef FIXED
    open (newunit=unit, file='field.dat', form='unformatted', access='stream')
    write (unit) u
#else
    open (newunit=unit, file='field.dat')
    write (unit, '(4es24.16)') u ! FAULT
#endif
    close (unit)
  end subroutine
end program
