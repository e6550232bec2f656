C     Fixed form as it was written in the 1980s. Prints what it computes.
      PROGRAM LEGACY
      INCLUDE 'legacy-types.inc'
      DIMENSION A(10, 10)
      SQUARE(X) = X * X
C$OMP PARALLELDO PRIVATE(I)                                             00000100
*$OMP+ SHA RED(A)
      DO 10 J = 1, 10
      DO 10 I = 1, 10
   10 A(I, J) = SQUARE(DBLE(I)) + J
      S = 0
      N = 0
c$omp parallel
c$omp0do reduction(+:S)
c     A comment between the directive and its loop.
      D O 2 0, J = 1,
     &   10
         DO20I = 1.5
         IF (J .EQ. 3) GO TO 20
         S = S + A(1, J)
   20 CONTINUE
C$OMP END DO
	DO 30 J = 1, 2
!$omp do reduction(+:N)
	DO 30 I = 1,
	1 4
	N = N + I
   30 CONTINUE
      INCLUDE 'legacy-count.inc'
c$omp end parallel
C$POMP INST BEGIN(OUTPUT)
C$    N = N + 1000
      CALL REPORT(S, N)
*$POMP INST END(OUTPUT)
      END

      SUBROUTINE REPORT(S, N)
      IMPLICIT DOUBLE PRECISION (S)
      INTEGER*8 LOCK
      LOGICAL OMP_TEST_LOCK
      CALL OMP_INIT_LOCK(LOCK)
      IF (OMP_TEST_LOCK(LOCK)) WRITE (*, 40) 'A STRING THAT ENDS EARLY
     &AND GOES ON FOR MUCH MORE THAN ONE LINE OF THE REWRITTEN STATEMENT
     &, SO IT IS FOLDED', INT(S), N
   40 FORMAT (A, 2I6, 5H IT'S)
   50 CALLOMP_UNSET_LOCK(LOCK)
      END
