! The threads take the elements of a short array in turn, so all of them store to each cache line. With -DFIXED each
! takes a block.
program oscillators
  use omp_lib
  implicit none
  integer, parameter :: modes = 512, steps = 1500000
  real(8) :: phase(modes)
  integer :: mode, step, first, last, stride
  phase = 0
  !$omp parallel private(mode, step, first, last, stride)
#ifdef FIXED
  first = 1 + modes * omp_get_thread_num() / omp_get_num_threads()
  last = modes * (omp_get_thread_num() + 1) / omp_get_num_threads()
  stride = 1
#else
  first = 1 + omp_get_thread_num()
  last = modes
  stride = omp_get_num_threads()
#endif
  do step = 1, steps
    do mode = first, last, stride
      phase(mode) = 0.5d0 * phase(mode) + step ! FAULT
    end do
  end do
  !$omp end parallel
  print '(a, f0.2)', 'phase ', phase(7)
end program
