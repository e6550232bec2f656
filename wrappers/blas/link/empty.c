/* The wrapper compilers link against this library, which has the adapter's name and none of its
 * symbols. The program then loads the adapter first, while the linker chooses among the user's
 * libraries and archives exactly as it would without us. */
typedef int blas_link_has_no_symbols;
