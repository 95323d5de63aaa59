! The comment on a line is the clue that its calls must get; other calls must get none.
subroutine radiate(t, r)
  real(8) :: t(1024)
  real(4) :: r(1024)
  t = t**4.0d0 ! constant-exponent 4
  r = r**2.5 ! constant-exponent 2.5
end subroutine

subroutine needed(t, p, gamma)
  real(8) :: t(1024), p(2, 1024), gamma
  integer :: i
  t = t**gamma + exp(t)**1.4d0
  do i = 1, 1024
    p(:, i) = p(:, i)**[0.7d0, 1.3d0]
  end do
end subroutine
