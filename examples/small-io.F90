! Rank 0 saves a field with one WRITE for each value, while the other ranks wait. Built with -DFIXED, it writes the
! array in one statement.
program snapshots
  use mpi_f08
  implicit none
  integer, parameter :: cells = 100000, steps = 60, sweeps = 30
  integer :: rank, step, sweep, i, unit
  real(4) :: field(cells)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  field = rank
  if (rank == 0) open (newunit=unit, file='snapshots.dat', access='stream', status='replace')
  do step = 1, steps
    do sweep = 1, sweeps
      do i = 2, cells
        field(i) = 0.5 * field(i - 1) + 0.25 * field(i) + 1
      end do
    end do
    if (rank == 0) then
#ifdef FIXED
      write (unit) field
#else
      do i = 1, cells
        write (unit) field(i) ! FAULT
      end do
#endif
    end if
    call MPI_Barrier(MPI_COMM_WORLD)
  end do

  if (rank == 0) close (unit)
  if (rank == 0) print '(a, f10.3)', 'field', field(cells)
  call MPI_Finalize()
end program
