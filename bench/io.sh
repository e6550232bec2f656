#!/bin/bash
# What measuring adds to a call on a file, and to one that is not recorded, in processor time.
. "$SRCDIR/bench/lib.sh"

cc -O2 "$SRCDIR/bench/io-calls.c" -o plain
instr-cc --instr-compiler=cc -O2 "$SRCDIR/bench/io-calls.c" -o measured

# added LABEL CALL PATH COUNT
added() {
    local plain=() measured=() without with
    for _ in 1 2 3 4 5; do
        plain+=("$(./plain "${@:2}")")
        measured+=("$(INSTR_DIR=run ./measured "${@:2}" 2>/dev/null)")
        rm -r run
    done
    without=$(median "${plain[@]}") with=$(median "${measured[@]}")
    figure "$1: added per $2" "$(calculate "$with - $without")" "ns  to the plain $without ns"
}

for call in fputc:20000000 fwrite:10000000 fprintf:1000000 write:300000 open:30000; do
    added "A file" "${call%:*}" data "${call#*:}"
    added "Not recorded" "${call%:*}" /dev/null "${call#*:}"
done
