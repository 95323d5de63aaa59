program arrays
  implicit none
  real(8), allocatable :: field(:)
  call make_field(field)
  print *, sum(field)
contains
  subroutine make_field(values) bind(c)
    real(8), allocatable, intent(out) :: values(:)
    allocate(values(7500000))
    values = 1
  end subroutine
end program
