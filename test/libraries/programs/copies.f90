! The comment on a line is the clue that its code must get; other lines must get none.
subroutine row(a, n)
  integer :: n, i
  real(8) :: a(n, n)
  do i = 1, n
    call work(a(i, :), n) ! temporary call
  end do
end subroutine

subroutine column(a, n)
  integer :: n, i
  real(8) :: a(n, n)
  do i = 1, n
    call work(a(:, i), n)
  end do
end subroutine

subroutine both_sides(a, n)
  integer :: n
  real(8) :: a(n)
  a(2:n - 1) = 0.5d0*(a(1:n - 2) + a(3:n)) ! temporary expression
end subroutine

subroutine known_size(a)
  real(8) :: a(700)
  a(2:699) = 0.5d0*(a(1:698) + a(3:700)) ! temporary expression
end subroutine

subroutine grown(a, x)
  real(8), allocatable :: a(:)
  real(8) :: x
  a = [a, x] ! temporary append
end subroutine

subroutine one_side(a, b, n)
  integer :: n
  real(8) :: a(n), b(n)
  b(2:n - 1) = 0.5d0*(a(1:n - 2) + a(3:n))
end subroutine

subroutine shifted(a, b, n)
  integer :: n
  real(8) :: a(n, n), b(n, n)
  b = cshift(a, 1, 2) - a ! temporary expression
end subroutine

subroutine wanted(a, b, c, n)
  integer :: n, i
  real(8) :: a(n, n), b(n, n), c(n)
  c = a(1, :)
  b = transpose(a)
  a = cshift(b, 1)
  do i = 1, n
    c(i) = a(i + 1, n - i)
  end do
end subroutine

subroutine inlined(a, b, n)
  integer :: n
  real(8) :: a(n, n), b(n)
  call gather()
contains
  subroutine gather()
    b = a(2, :)
  end subroutine
end subroutine
! The end.
