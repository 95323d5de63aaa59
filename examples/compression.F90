! A NetCDF variable is deflated at every output step. With -DFIXED it is not.
! Build with `nf-config --fflags` and -lnetcdff.
program history
  use netcdf
  implicit none
  integer, parameter :: cells = 100000, records = 25, steps = 40
  real(8), allocatable :: state(:)
  integer :: file, dimensions(2), variable, record, step, i

  allocate (state(cells))
  call check(nf90_create('history.nc', nf90_netcdf4, file))
  call check(nf90_def_dim(file, 'cell', cells, dimensions(1)))
  call check(nf90_def_dim(file, 'time', nf90_unlimited, dimensions(2)))
  call check(nf90_def_var(file, 'state', nf90_double, dimensions, variable, chunksizes=[cells, 1], &
                          cache_size=1, cache_nelems=1, cache_preemption=100))
#ifndef FIXED
  call check(nf90_def_var_deflate(file, variable, shuffle=0, deflate=1, deflate_level=9))
#endif
  call check(nf90_enddef(file))

  state = 0.3d0
  do record = 1, records
    do step = 1, steps
      do i = 2, cells
        state(i) = 3.9d0*state(i - 1)*(1 - state(i - 1))
      end do
      state(1) = state(cells)
    end do
    call check(nf90_put_var(file, variable, state, start=[1, record])) ! FAULT
  end do
  call check(nf90_close(file))

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop nf90_strerror(status)
  end subroutine
end program
