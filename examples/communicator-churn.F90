! The ranks of a row of the process grid are split off anew for every sum. With -DFIXED that is done once.
program row_sums
  use mpi_f08
  implicit none
  integer, parameter :: cells = 10000, steps = 10000, ranks_a_row = 2
  real(8) :: field(cells), total
  type(MPI_Comm) :: row
  integer :: rank, step, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  field = rank
#ifdef FIXED
  call MPI_Comm_split(MPI_COMM_WORLD, rank/ranks_a_row, rank, row)
#endif
  do step = 1, steps
    do i = 2, cells
      field(i) = (field(i - 1) + field(i) + 1)*0.25d0
    end do
#ifndef FIXED
    call MPI_Comm_split(MPI_COMM_WORLD, rank/ranks_a_row, rank, row) ! FAULT
#endif
    call MPI_Allreduce(field(cells), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, row)
#ifndef FIXED
    call MPI_Comm_free(row)
#endif
  end do
  if (rank == 0) print '(a, f10.5)', 'total', total
  call MPI_Finalize()
end program
