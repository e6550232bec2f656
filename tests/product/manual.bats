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

# allowed_in FOLDER: the last cell of the first row of the architecture page that covers the folder.
allowed_in() {
    local folders allowed pattern
    while IFS='|' read -r _ folders _ allowed _; do
        read -ra folders <<<"${folders//[\`,]/}"
        for pattern in "${folders[@]}"; do
            # shellcheck disable=SC2053 # it is a pattern
            [[ $1 != $pattern ]] || { echo "${allowed//[\`,]/}" && return; }
        done
    done < <(sed -n '/^| Folder |/,/^$/p' docs/architecture.md | grep '^| `')
    echo "$1 has no row" >&2
    return 1
}

@test "folders include only those that the architecture page allows" {
    cd "$SRCDIR"
    local folder allowed patterns pattern used count=0
    for folder in $(find common symbols trace cube result instrumenter measurement wrappers analyzer \
        cube-viewer tools -regex '.*\.[ch]\(pp\)?' -printf '%h\n' | sort -u); do
        allowed=$(allowed_in "$folder")
        read -ra patterns <<<"$allowed common instr $folder"
        while read -r used; do
            count=$((count + 1))
            for pattern in "${patterns[@]}"; do
                # shellcheck disable=SC2053 # it is a pattern
                [[ $used != $pattern ]] || continue 2
            done
            echo "$folder includes $used/" && false
        done < <(grep -shoP '^#include "\K[^"]+(?=/[^/"]+")' "$folder"/*.[ch] "$folder"/*.[ch]pp | sort -u)
    done
    between $count 150 1000
}
