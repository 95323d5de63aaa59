! Rank 0 writes every rank's part of a checkpoint, while the others wait. Built with -DFIXED, each writes its own.
program checkpoints
  use mpi_f08
  implicit none
  integer, parameter :: cells = 2**18, steps = 200, copies = 8
  integer :: rank, ranks, step, part, i
  real(8), save :: field(cells)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  field = 0
  do step = 1, steps
    do i = 2, cells
      field(i) = 0.5d0 * field(i - 1) + 0.25d0 * field(i) + 1
    end do
#ifdef FIXED
    call save_part(rank)
#else
    do part = 0, ranks - 1
      if (rank == 0) call save_part(part)
    end do
#endif
    call MPI_Barrier(MPI_COMM_WORLD)
  end do
  if (rank == 0) print '(a, f10.3)', 'field', field(cells)
  call MPI_Finalize()

contains

  ! To keep the example short, the parts are all alike, so rank 0 needs no messages to get them.
  subroutine save_part(number)
    integer, intent(in) :: number
    integer :: unit, copy
    character(32) :: name

    write (name, '(a, i0)') 'checkpoint.', number
    open (newunit=unit, file=name, access='stream')
    do copy = 1, copies
      write (unit) field ! FAULT
    end do
    close (unit)
  end subroutine
end program
