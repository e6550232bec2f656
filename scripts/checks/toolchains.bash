# Each use_ function installs a toolchain and puts it first on the PATH, as loading a module would.
# A compiler's sets `compilers` and `version`, and an MPI's sets `mpi` to its prefix.
# shellcheck disable=SC2034,SC2154 # shared with check-toolchains
declare -A compilers
export INNER_PATH VISIBLE

# conda-forge has neither OTF2 nor libiberty, so those come from Debian: see below.
CONDA_LIBRARIES=(expat zlib jansson elfutils libhwloc libxml2-devel liblzma-devel sqlite)

name_gcc() {
    compilers=([C]=gcc [C++]=g++ [Fortran]=gfortran) version=$1
}

name_llvm() {
    compilers=([C]=clang [C++]=clang++ [Fortran]=$2) version=$1
}

use_system_gcc() {
    name_gcc "$(gcc -dumpversion)"
}

# The versions are those of RHEL 8, or the nearest that there are.
use_gcc8() {
    from_conda gcc8 {gcc,gxx,gfortran}_impl_linux-64=8 sysroot_linux-64=2.28 gmp openmpi=4.0 \
        expat zlib jansson elfutils=0.176 libhwloc=2.0 sqlite=3.26 \
        bash=4.4 make=4.2 autoconf=2.69 automake=1.16.1 libtool pkg-config \
        coreutils sed grep gawk findutils diffutils tar gzip
    local tool
    mkdir -p "$cache/gcc8/commands"
    for tool in cc c++ gcc g++ gfortran ar as ld nm objcopy objdump ranlib readelf strip; do
        ln -sfn "../bin/x86_64-conda-linux-gnu-$tool" "$cache/gcc8/commands/$tool"
    done
    for tool in mpicc mpicxx mpifort mpirun; do
        ln -sfn "../bin/$tool" "$cache/gcc8/commands/$tool"
    done
    PATH=$cache/gcc8/commands:$PATH mpi=$cache/gcc8
    export OMPI_CC=gcc
    name_gcc 8
}

use_gcc15() {
    from_conda gcc15 gcc=15 gxx=15 gfortran=15 binutils gmp "${CONDA_LIBRARIES[@]}"
    PATH=$cache/gcc15/bin:$PATH
    name_gcc 15
}

# Installing its libomp would remove that of any other LLVM.
use_llvm16() {
    from_debian llvm16 clang-16 flang-16 libflang-16-dev llvm-16 llvm-16-dev llvm-16-linker-tools \
        libllvm16 libclang-cpp16 libclang-common-16-dev libomp-16-dev libomp5-16
    PATH=$cache/llvm16/usr/lib/llvm-16/bin:$PATH
    name_llvm 16 flang-new
}

# Debian's comes with an older libomp, and conda-forge's without Flang's runtime.
use_llvm22() {
    from_conda llvm22 {clang,clangxx,llvmdev,flang}=22.1.0 llvm-openmp=22 "${CONDA_LIBRARIES[@]}"
    from_debian flang22-runtime libflang-22-dev
    export LIBRARY_PATH=$cache/flang22-runtime/usr/lib/llvm-22/lib/clang/22/lib/x86_64-pc-linux-gnu
    PATH=$cache/llvm22/bin:$PATH
    name_llvm 22 flang
}

# use_mpi PREFIX PACKAGE
use_mpi() {
    [ -x /usr/bin/mpicc ] || not_run "Debian's MPI must be installed too, so that it could be taken by mistake"
    from_conda "$@"
    PATH=$cache/$1/bin:$PATH mpi=$cache/$1
}

use_openmpi5() {
    use_mpi openmpi5 openmpi=5
}

use_mpich5() {
    use_mpi mpich5 mpich=5
}

# install_with_conda_libraries PREFIX CONFIGURE_ARGUMENT...: conda's compilers see nothing of /usr.
# The archives of Debian, unlike its shared libraries, can be linked with an older glibc.
install_with_conda_libraries() {
    local prefix=$cache/$1 debian=$cache/debian-libraries/usr
    from_debian debian-libraries libopen-trace-format2-dev libiberty-dev libcmocka-dev libcmocka0
    local libraries=$debian/lib/x86_64-linux-gnu
    install_instr "${@:2}" PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" \
        CPPFLAGS="-isystem $prefix/include -isystem $debian/include" \
        LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib -L$libraries" \
        OTF2_CFLAGS=' ' OTF2_LIBS='-l:libopen-trace-format2.a -lm' \
        CMOCKA_CFLAGS=' ' CMOCKA_LIBS="-lcmocka -Wl,-rpath,$libraries"
}

# enter_system ROOT [DIRECTORIES]: from now on, `there` runs its command in it, and sees those too.
enter_system() {
    system=$1 INNER_PATH=/usr/bin:/bin VISIBLE=$cache:$source${2:+:$2}
    mkdir -p "$system/etc"
    echo 'root:x:0:0::/tmp:/bin/sh' >"$system/etc/passwd"
    echo "127.0.0.1 localhost $HOSTNAME" >"$system/etc/hosts"
    there true || not_run "cannot enter $system: it takes user namespaces, and for aarch64 Linux 6.7"
}

# A system whose loader and C library are those of the sysroot.
enter_glibc_2_28() {
    local root=$cache/glibc-2.28 sysroot=$cache/gcc8/x86_64-conda-linux-gnu/sysroot
    local debian=/usr/lib/x86_64-linux-gnu
    rm -rf "$root"
    mkdir -p "$root/usr/bin"
    ln -s usr/bin "$root/bin"
    ln -s "$sysroot/lib64" "$root/lib64"
    ln -sf "$cache"/gcc8/bin/* "$root/usr/bin"
    ln -sf "$cache"/gcc8/commands/* "$sysroot"/usr/bin/{ldd,getconf} "$root/usr/bin"
    # This linker looks for what a library needs nowhere but in its sysroot.
    ln -sfr "$cache"/gcc8/lib/lib{dw,elf,z,bz2,lzma}.so.[0-9]* "$sysroot/usr/lib64"
    ln -sf bash "$root/usr/bin/sh"
    # The unit tests have this judge their traces. It alone is Debian's, with Debian's loader.
    cp /usr/bin/otf2-print "$root/otf2-print"
    printf '#!/bin/sh\nexec %s /otf2-print "$@"\n' "$debian/ld-linux-x86-64.so.2" >"$root/usr/bin/otf2-print"
    chmod +x "$root/usr/bin/otf2-print"
    enter_system "$root" "$debian"
    [ "$(there getconf GNU_LIBC_VERSION)" = "glibc 2.28" ]
    # Open MPI 4.0 will not start without a way to reach other hosts.
    export OMPI_MCA_plm_rsh_agent=false
}

# instr is cross-compiled. All else runs in Debian for arm64, its own GCC included.
use_aarch64() {
    use_system_gcc
    local target=aarch64-linux-gnu root=$cache/arm64 tool
    cross=$cache/cross-aarch64
    from_debian cross-aarch64 {cpp,gcc,g++}-"$version-$target" binutils-$target qemu-user-static \
        {libgcc,libstdc++}-"$version"-dev-arm64-cross {libgcc-s1,libstdc++6}-arm64-cross
    from_debian_for_arm64 arm64 bash dash coreutils sed grep mawk findutils libc-bin \
        gcc g++ gfortran "gcc-$version-plugin-dev" libmpich-dev mpich libcmocka-dev \
        libopen-trace-format2-dev libexpat1-dev libjansson-dev zlib1g-dev libelf-dev libiberty-dev \
        libhwloc-dev libdw-dev libpapi-dev libsqlite3-dev otf2-tools
    # What the packages' own scripts would do.
    for tool in mpicc mpicxx mpifort mpirun; do
        ln -sfn $tool.mpich "$root/usr/bin/$tool"
    done
    ln -sfn mawk "$root/usr/bin/awk"
    ln -sfn "$cross/usr/bin/qemu-aarch64-static" "$root/emulator"

    # A signature by the default algorithm takes the emulator a long time.
    export QEMU_CPU=max,pauth-impdef=on LD_LIBRARY_PATH=$cross/usr/lib/x86_64-linux-gnu
    PATH=$PATH:$cross/usr/bin mpi=/usr/lib/$target
    enter_system "$root" /lib64:/lib/x86_64-linux-gnu
    export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/$target/pkgconfig
    cross_arguments=(--host="$target" CXX="$target-g++-$version --sysroot=$root"
        CC="$target-gcc-$version --sysroot=$root -I$root/usr/include/$target/mpich"
        --with-mpi="$root/usr/bin/mpicc.mpich")
}
