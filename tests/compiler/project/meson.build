project('app', 'c', 'cpp', 'fortran')

assert(meson.get_compiler('c').run('int main(void) { return 0; }').returncode() == 0)
kernel = shared_library('kernel', 'kernel.cpp', dependencies: dependency('openmp', language: 'cpp'))
twice = static_library('twice', 'twice.f90')
executable('app', 'main.c', link_with: [kernel, twice],
           dependencies: dependency('mpi', language: 'c'))
