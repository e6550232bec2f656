/* The wrapper compilers name this file in the output of -E. What they make depends on the compiler
 * and the MPI that are loaded, which ccache's direct mode cannot see. A file that holds __TIME__
 * makes it ask the preprocessor each time. */
