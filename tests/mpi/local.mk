TEST_SETTINGS += OPENMPI_MPICC='$(OPENMPI_MPICC)' OPENMPI_MPIFC='$(OPENMPI_MPIFC)' \
    OPENMPI_MPIRUN='$(OPENMPI_MPIRUN)' MPICH_MPICC='$(MPICH_MPICC)' MPICH_MPIFC='$(MPICH_MPIFC)' \
    MPICH_MPIRUN='$(MPICH_MPIRUN)'
SCRIPT_TESTS += %D%/deadlocks.bats %D%/hosts.bats %D%/job.bats %D%/mpi4.bats %D%/offers.bats \
    %D%/patterns.bats %D%/polls.bats %D%/records.bats %D%/run.bats %D%/sessions.bats
EXTRA_DIST += %D%/balance.awk %D%/expected %D%/mpi.bash %D%/programs %D%/records.awk
