# shellcheck shell=sh
# The environment of tests and benchmarks. The build puts its own settings above this.
export PATH="$STAGE/bin:$PATH"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
# Skips the search for fast networks, which takes 0.2 s a start.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm,pt2pt
export OMPI_MCA_oob_tcp_if_include=lo
