! A routine reads its coefficients from a file each time that it is called. Built with -DFIXED, it reads them once.
program relaxation
  implicit none
  integer, parameter :: steps = 100000, substeps = 1400
  integer :: step, substep, unit
  real(8) :: coefficients(2), level

  open (newunit=unit, file='coefficients.dat', access='stream', status='replace')
  write (unit) 0.999d0, 1d0
  close (unit)

  level = 0
  do step = 1, steps
#ifdef FIXED
    if (step == 1) call read_coefficients()
#else
    call read_coefficients() ! FAULT
#endif
    do substep = 1, substeps
      level = coefficients(1) * level + coefficients(2) * substep
    end do
  end do
  print '(a, es12.5)', 'level', level

contains

  subroutine read_coefficients()
    open (newunit=unit, file='coefficients.dat', access='stream', status='old') ! FAULT
    read (unit) coefficients
    close (unit)
  end subroutine
end program
