#!/usr/bin/env bats
# cube-viewer as a command: where the page goes, and bad input.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset DISPLAY WAYLAND_DISPLAY BROWSER
    mkdir run
    "$BUILDDIR/tests/viewer/make-result" torus run/analysis.cubex
}

@test "with no display, the page is written beside the result and named" {
    run -0 cube-viewer run/analysis.cubex
    contains "$output" "Wrote run/analysis.html"
    cp run/analysis.html first.html
    run -0 cube-viewer run/analysis.cubex
    cmp first.html run/analysis.html
    run -0 cube-viewer run run
    contains "$output" "Wrote run/analysis-diff.html"
}

@test "BROWSER gets the page's full path, unless -o is given" {
    mkfifo opened
    # shellcheck disable=SC2016 # for the script to expand
    printf '#!/bin/sh\necho "$1" >opened\n' >browser
    chmod +x browser
    BROWSER=./browser run -0 cube-viewer run -o page.html
    contains "$output" "Wrote page.html"
    BROWSER=./browser run -0 cube-viewer run
    contains "$output" "Opening"
    equals "$(timeout 30 cat opened)" "$(pwd -P)/run/analysis.html"
    BROWSER=./absent run -0 cube-viewer run
    contains "$output" "Wrote"
}

@test "neither the result nor someone's own page is overwritten" {
    cp run/analysis.cubex kept.cubex
    run -1 cube-viewer run/analysis.cubex -o run/analysis.cubex
    run -1 cube-viewer run -o run/analysis.cubex
    cmp kept.cubex run/analysis.cubex
    echo mine >run/analysis.html
    run -1 cube-viewer run
    contains "$output" "run/analysis.html"
    equals "$(cat run/analysis.html)" mine
}

@test "bad input is named, and leaves no page" {
    head -c 5000 run/analysis.cubex >cut.cubex
    echo text >text.cubex
    for file in absent.cubex cut.cubex text.cubex; do
        run -1 cube-viewer "$file" -o page.html
        contains "$output" "$file"
        run -1 cube-viewer run "$file" -o page.html
        contains "$output" "$file"
    done
    [ ! -e page.html ]
    run -1 cube-viewer run -o absent/page.html
    contains "$output" "absent/page.html"
    mkdir "my run"
    run -1 cube-viewer "my run"
    contains "$output" "pattern-analyzer 'my run'"
    run -2 cube-viewer
    run -2 cube-viewer run --no-sources
    contains "$output" "no-source"
}

@test "runs of different sizes are compared by their sums" {
    "$BUILDDIR/tests/viewer/make-result" deep deep.cubex
    run -0 cube-viewer run deep.cubex -o page.html
    sed -n 's/.*id="part-definitions">\([^<]*\)<.*/\1/p' page.html | base64 -d |
        python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' >definitions.json
    equals "$(jq '.locations | length' definitions.json)" 1
    contains "$(jq -r '.notes[]' definitions.json)" "1024 and 1 locations"
}
