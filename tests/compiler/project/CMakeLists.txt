cmake_minimum_required(VERSION 3.21)
project(app C CXX Fortran)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS CXX)
include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return 0; }" RUNS)

add_library(kernel SHARED kernel.cpp)
target_link_libraries(kernel PRIVATE OpenMP::OpenMP_CXX)
add_library(twice STATIC twice.f90)
add_executable(app main.c)
target_link_libraries(app kernel twice MPI::MPI_C)
