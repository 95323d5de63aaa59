! LAPACK's solver spends its time in whichever BLAS it finds. Link with -l:liblapack.so.3. On Debian, with B for
! /usr/lib/x86_64-linux-gnu:
!   faulty    LD_LIBRARY_PATH=$B/lapack:$B/blas ./a.out
!   fixed     LD_LIBRARY_PATH=$B/openblas-pthread OMP_NUM_THREADS=1 ./a.out
program panels
  implicit none
  integer, parameter :: n = 600, solves = 25
  real(8), allocatable :: influence(:, :), strength(:)
  integer :: pivots(n), solve, status

  allocate (influence(n, n), strength(n))
  do solve = 1, solves
    call random_number(influence)
    strength = 1
    call dgesv(n, 1, influence, n, pivots, strength, n, status) ! FAULT
    if (status /= 0) error stop 'the matrix is singular'
  end do
  print '(a, es12.4)', 'strength', sum(strength)
end program
