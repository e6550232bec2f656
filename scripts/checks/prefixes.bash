# Installs toolchains into private prefixes under $cache. A prefix is kept until its list changes.
# shellcheck disable=SC2154 # the script sets cache

# is_installed PREFIX WORD...: if not, it removes what there is.
is_installed() {
    [ "$(cat "$cache/$1/.packages" 2>/dev/null)" != "${*:2}" ] || return 0
    rm -rf "${cache:?}/$1"
    return 1
}

mark_installed() {
    echo "${*:2}" >"$cache/$1/.packages"
}

# from_conda PREFIX PACKAGE...
from_conda() {
    is_installed "$@" && return
    need_command micromamba
    micromamba create -y -p "$cache/$1" --override-channels -c conda-forge "${@:2}"
    mark_installed "$@"
}

# unpack PREFIX DEB...: a link must not lead out of the prefix.
unpack() {
    local prefix=$cache/$1 file
    mkdir -p "$prefix"
    for file in "${@:2}"; do
        dpkg-deb -x "$file" "$prefix"
    done
    find "$prefix" -lname '/*' | while read -r file; do
        ln -sfn "$(realpath -ms --relative-to="${file%/*}" "$prefix$(readlink "$file")")" "$file"
    done
}

# from_debian PREFIX PACKAGE...: just those packages, for this machine.
from_debian() {
    is_installed "$@" && return
    need_command apt-get
    local downloads
    downloads=$(mktemp -d "$PWD/downloads.XXXXXX")
    (cd "$downloads" && apt-get -qq download "${@:2}")
    unpack "$1" "$downloads"/*.deb
    rm -r "$downloads"
    mark_installed "$@"
}

# from_debian_for_arm64 PREFIX PACKAGE...: with all that they depend on. This machine's own lists
# of packages stay as they are.
from_debian_for_arm64() {
    is_installed "$@" && return
    need_command apt-get
    local state
    state=$(mktemp -d "$PWD/downloads.XXXXXX")
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends "${@:2}"
    unpack "$1" "$state"/archives/*.deb
    rm -r "$state"
    mark_installed "$@"
}
