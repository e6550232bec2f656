/* A PETSc program with two stages, and two events of its own that overlap and pause. It calls
 * no MPI function itself. */
#if __has_include(<petscksp.h>) /* the linter runs without PETSc */
#include <petscksp.h>

enum { SIZE = 60 };

static PetscErrorCode assemble(Mat *matrix)
{
    PetscInt first, end;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, SIZE, SIZE, 3, NULL, 2,
                           NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    for (PetscInt row = first; row < end; row++)
        for (PetscInt column = PetscMax(row - 1, 0); column < PetscMin(row + 2, SIZE); column++)
            PetscCall(MatSetValue(*matrix, row, column, row == column ? 2 : -1, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode solve(Mat matrix)
{
    Vec x, b;
    KSP solver;
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSolve(solver, b, x));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&x));
    return VecDestroy(&b);
}

static PetscErrorCode overlap(void)
{
    PetscLogEvent early, late;
    PetscCall(PetscLogEventRegister("Early", 0, &early));
    PetscCall(PetscLogEventRegister("Late", 0, &late));
    PetscCall(PetscLogEventBegin(early, 0, 0, 0, 0));
    PetscCall(PetscLogFlops(1));
    PetscCall(PetscLogEventBegin(late, 0, 0, 0, 0));
    PetscCall(PetscLogFlops(20));
    PetscCall(PetscLogEventEnd(early, 0, 0, 0, 0));
    PetscCall(PetscLogFlops(300));
    PetscCall(PetscLogEventEnd(late, 0, 0, 0, 0));

    PetscCall(PetscLogEventDeactivatePush(late));
    PetscCall(PetscLogEventBegin(late, 0, 0, 0, 0));
    PetscCall(PetscLogFlops(4000));
    PetscCall(PetscLogEventEnd(late, 0, 0, 0, 0));
    return PetscLogEventDeactivatePop(late);
}

int main(int argc, char **argv)
{
    Mat matrix;
    PetscLogStage assembly, solution;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogStageRegister("Assembly", &assembly));
    PetscCall(PetscLogStageRegister("Solution", &solution));
    PetscCall(PetscLogStagePush(assembly));
    PetscCall(assemble(&matrix));
    PetscCall(PetscLogStagePop());
    PetscCall(PetscLogStagePush(solution));
    PetscCall(solve(matrix));
    PetscCall(PetscLogStagePop());
    PetscCall(overlap());
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
#endif
