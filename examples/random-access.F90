! Each face of a mesh adds its flux to a cell, and the faces are numbered in no order. With -DFIXED they are
! numbered as their cells are.
program mesh
  implicit none
  integer, parameter :: cells = 16000000, faces = 8000000, steps = 10
  real(8), allocatable :: mass(:), flux(:)
  integer, allocatable :: owner(:)
  integer :: face, step
  integer(8) :: random = 1
  allocate (mass(cells), flux(faces), owner(faces))
  mass = 1
  flux = 0.5d0
  do face = 1, faces
    random = modulo(random * 48271, 2147483647_8)
#ifdef FIXED
    owner(face) = 2 * face - int(modulo(random, 2_8))
#else
    owner(face) = 1 + int(modulo(random, int(cells, 8)))
#endif
  end do
  do step = 1, steps
    do face = 1, faces
      mass(owner(face)) = mass(owner(face)) + step * flux(face) ! FAULT
    end do
  end do
  print '(a, f0.2)', 'mass ', mass(owner(7))
end program
