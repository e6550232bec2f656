load product

@test "the tutorial's commands work, and find its imbalance" {
    need_library libinstr-mpi-openmpi.so
    cd "$BATS_TEST_TMPDIR"
    cp "$EXAMPLES/jacobi.c" .
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$SRCDIR/docs/tutorial.md" >tutorial.sh
    run -0 bash -e tutorial.sh
    contains "$output" "relax() at jacobi.c"
    [ -s jacobi.html ]
    [ -s gain.cubex ]

    # Rank 1 has three times the cells before the fix.
    instr dump instr-jacobi-1 --csv >before.csv
    awk -v short="$(total before.csv time 'relax$' 0)" -v long="$(total before.csv time 'relax$' 1)" \
        'BEGIN { exit !(short > 0 && long > short) }'
}

# anchors PAGE: the fragment that each heading gets.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'
}

@test "every link in the manual leads somewhere" {
    local page link target count=0
    while read -r page; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != \#* ]] || target=$page
            echo "$page: $link"
            [ -e "$target" ]
            [[ $link != *\#* ]] || anchors "$target" | grep -qx -e "${link#*#}"
            count=$((count + 1))
        done < <(grep -o ']([^):]*)' "$page" | sed 's/^](//; s/)$//')
    done < <(find "$SRCDIR/README.md" "$SRCDIR/docs" -name '*.md')
    between $count 30 10000
}

@test "the README lists every page, and the manual names every variable" {
    local page variable
    for page in "$SRCDIR"/docs/*.md; do
        grep -qF "(docs/${page##*/})" "$SRCDIR/README.md" || { echo "not listed: $page" && false; }
    done
    for variable in $(instr variables | grep -o '^  INSTR_[A-Z_]*'); do
        grep -rqw "$variable" "$SRCDIR/docs" || { echo "not documented: $variable" && false; }
    done
}

@test "the table of limits has a row for every fuzz target" {
    local target
    for target in $(basename -s .c "$SRCDIR"/tests/fuzz/*.c); do
        grep -q "^|.*\`$target\`[^|]*|$" "$SRCDIR/docs/limits.md" || { echo "no row: $target" && false; }
    done
}

@test "folders include only those that the architecture page allows" {
    cd "$SRCDIR"
    local folder allowed used count=0
    while IFS='|' read -r _ folder _ allowed _; do
        folder=$(tr -d '` ' <<<"$folder")
        [[ $allowed != *all* ]] || continue
        while read -r used; do
            [[ $used/ == "$folder" || $used == instr || $allowed == *"\`$used\`"* ]] ||
                { echo "$folder includes $used/" && false; }
            count=$((count + 1))
        done < <(grep -rhoP '^#include "\K[a-z-]+(?=/)' "$folder" | sort -u)
    done < <(sed -n '/^| Folder |/,/^$/p' docs/architecture.md | grep '^| `')
    between $count 15 100
}
