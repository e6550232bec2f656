#!/usr/bin/env bats
# dump, report, diff, merge, mean and cut, on hand-made archives and on other tools' files.
load ../helpers

# words NUMBER...: little-endian integers below 256, each padded to $size bytes.
words() {
    local number
    for number; do
        printf '%b' "\\x$(printf %02x "$number")"
        head -c $((size - 1)) /dev/zero
    done
}

# sample FILE 'POSITIONS' 'VALUES': an inclusive time on A(B(D(F)), C(E)), whose rows are in the
# order A B C D F E. Visits are 1 for each. Files in ./extra become members.
sample() {
    local name id=0 parts=$BATS_TEST_TMPDIR/parts positions values
    read -ra positions <<<"$2"
    read -ra values <<<"$3"
    mkdir -p "$parts" extra
    {
        echo '<?xml version="1.0" encoding="UTF-8"?><cube version="4.4"><metrics>'
        echo '<metric id="0" type="INCLUSIVE"><disp_name>Time</disp_name><uniq_name>time</uniq_name>'
        echo '<dtype>INT64</dtype><uom>sec</uom></metric>'
        echo '<metric id="1"><uniq_name>visits</uniq_name><dtype>UINT8</dtype><uom>occ</uom></metric>'
        echo '<metric id="2" type="POSTDERIVED"><uniq_name>pace</uniq_name><dtype>DOUBLE</dtype>'
        echo '<cubepl rowwise=false>metric::time() / metric::visits()</cubepl></metric>'
        echo '</metrics><program>'
        for name in "${ROOT:-A}" B C D E F; do
            echo "<region id=\"$((id++))\"><name>$name</name></region>"
        done
        echo '<region id="6"><name>tiny</name><attr key="instr::throttled" value="true"/></region>'
        echo '<cnode id="0" calleeId="0"><cnode id="1" calleeId="1" mod="src/a.c" line="12">'
        echo '<cnode id="2" calleeId="3"><cnode id="3" calleeId="5"/></cnode></cnode>'
        echo '<cnode id="4" calleeId="2"><cnode id="5" calleeId="4"/></cnode></cnode></program>'
        echo '<system><systemtreenode Id="0"><name>n</name><locationgroup Id="0"><rank>0</rank>'
        echo '<location Id="0"><rank>0</rank></location></locationgroup></systemtreenode></system></cube>'
    } >"$parts/anchor.xml"
    { printf 'CUBEX.INDEX\1\0\0\0\0\0\1' && size=4 words ${#positions[@]} "${positions[@]}"; } >"$parts/0.index"
    { printf CUBEX.DATA && size=8 words "${values[@]}"; } >"$parts/0.data"
    printf 'CUBEX.INDEX\1\0\0\0\0\0\3' >"$parts/1.index"
    printf 'CUBEX.DATA\1\1\1\1\1\1' >"$parts/1.data"
    cp -r extra/. "$parts"
    tar --format=ustar -cf "$1" -C "$parts" .
}

# values FILE METRIC: "path=value" for each row.
values() {
    instr dump "$1" --csv --metric "$2" | awk -F, 'NR > 1 { print $2 "=" $5 }' | paste -sd ' '
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sample old.cubex '0 1 3 4' '100 60 30 10'
    sample new.cubex '0 1 2 3 4' '110 50 20 30 10'
}

@test "a sparse inclusive metric on a deep tree is read in Cube's row order" {
    equals "$(instr dump old.cubex --csv | head -2)" $'metric,callpath,rank,thread,value\ntime,A,0,0,40'
    equals "$(values old.cubex time)" 'A=40 A;B=30 A;B;D=20 A;B;D;F=10'
    contains "$(instr dump old.cubex --inclusive -m TIME)" 'time,A;B,0,0,60'
}

@test "a derived quotient is evaluated after aggregation" {
    contains "$(instr dump old.cubex --inclusive -m pace)" 'pace,A;B,0,0,20'
}

@test "names stay text in a spreadsheet" {
    ROOT='=cmd(a,"b")' sample odd.cubex 0 1
    equals "$(instr dump odd.cubex -m time | tail -1)" "time,\"'=cmd(a,\"\"b\"\")\",0,0,1"
}

@test "a bad file is named with the cause, and nothing is written" {
    : >empty.cubex
    head -c 1500 old.cubex >short.cubex
    seq 1000 >text.cubex
    sample rows.cubex '0 9' '1 1'
    sample data.cubex '0 1' 1
    mkdir run
    while read -r file cause; do
        run -1 instr mean old.cubex "$file" -o out.cubex
        contains "$output" "$file: "
        contains "$output" "$cause"
        [ ! -e out.cubex ]
    done <<'END'
missing.cubex No such file
empty.cubex empty
short.cubex truncated
text.cubex not a .cubex file
rows.cubex 0.index (metric time): lists a row beyond the call tree
data.cubex 0.data (metric time): holds fewer rows
run pattern-analyzer run
END
}

@test "misspelt metrics and regions get the nearest name" {
    run -1 instr dump old.cubex --metric vists
    contains "$output" "did you mean 'visits'?"
    ROOT=solver sample named.cubex 0 1
    run -1 instr cut named.cubex --root solvr
    contains "$output" "did you mean 'solver'?"
}

@test "no result overwrites an input, or an earlier result of the default name" {
    run -1 instr diff new.cubex old.cubex -o ./old.cubex
    equals "$(values old.cubex time)" 'A=40 A;B=30 A;B;D=20 A;B;D;F=10'
    instr mean old.cubex old.cubex
    instr mean new.cubex new.cubex
    equals "$(values mean.cubex time)" "$(values old.cubex time)"
    equals "$(values mean-2.cubex time)" "$(values new.cubex time)"
}

@test "diff says what got better and worse, and its result composes" {
    run -0 instr diff new.cubex old.cubex -o d.cubex
    contains "$output" '+10.0%'
    contains "$output" $'Worse in A: more time\n  +20.0 s  A > C'
    contains "$output" $'Better in A: less time\n  -10.0 s  A > B'
    contains "$output" 'Throttled, with their time left to their callers: tiny'
    equals "$(values d.cubex time)" 'A;B=-10 A;C=20'
    instr diff new.cubex d.cubex -o back.cubex
    equals "$(values back.cubex time)" "$(values old.cubex time)"
}

@test "--fail-if is a regression gate" {
    run -1 instr diff new.cubex old.cubex --fail-if 'time>5%'
    contains "$output" 'time changed by 10%, which is above the limit of 5%'
    run -0 instr diff new.cubex old.cubex --fail-if 'time>10%' --fail-if 'Time > 11s'
    run -1 instr diff new.cubex old.cubex --fail-if 'time>=10000ms'
    run -0 instr diff old.cubex new.cubex --fail-if 'time>5%'
    run -1 instr diff new.cubex old.cubex --fail-if 'tme>50%'
    contains "$output" "did you mean 'time'?"
    run -2 instr diff new.cubex old.cubex --fail-if time
}

@test "cut re-roots, prunes and makes leaves" {
    instr cut old.cubex --root D -o root.cubex
    equals "$(values root.cubex time)" 'D=20 D;F=10'
    instr cut old.cubex --prune D --prune '[C]' -o pruned.cubex
    equals "$(values pruned.cubex time)" 'A=40 A;B=60'
    equals "$(values pruned.cubex visits)" 'A=1 A;B=1'
    instr cut old.cubex --root B --leaf D -o leaf.cubex
    equals "$(values leaf.cubex time)" 'B=30 B;D=30'
    run -1 instr cut old.cubex --prune A
    contains "$output" 'leaves no call path'
}

@test "report opens with the findings, names throttled regions and shows the trees" {
    echo '{"version": 1, "findings": [{"text": "Half is lost.", "cause": {"text": "B is slow."}}],
           "notes": [{"level": "warning", "text": "It is partial."}]}' >extra/instr.findings.json
    sample found.cubex '0 1 3 4' '100 60 30 10'
    run -0 instr report found.cubex
    contains "$output" $'Findings\n  1. Half is lost.\n     Cause: B is slow.'
    contains "$output" '! It is partial.'
    contains "$output" 'callers: tiny'
    contains "$output" '60.0 s   60.0%  30.0 s    B  a.c:12'
    contains "$output" '100 s  100.0%  rank 0 on n'
    run -0 instr report found.cubex --flat --threshold 25
    contains "$output" $'40.0%  A\n  30.0 s  30.0%  B\n\n'

    run -0 instr mean found.cubex old.cubex -o mean.cubex
    contains "$output" 'found.cubex: It is partial.'
    refute contains "$(instr report mean.cubex)" Findings
}

@test "what we write is a correct tar archive of well-formed XML" {
    instr mean old.cubex new.cubex -o ours.cubex
    equals "$(tar -tf ours.cubex | paste -sd ' ')" '0.index 0.data 1.index 1.data anchor.xml'
    need_command python3
    tar -xOf ours.cubex anchor.xml | python3 -c 'import sys, xml.dom.minidom as m; m.parse(sys.stdin)'
}

@test "every file of Score-P and Scalasca is read, and survives being written" {
    need_shared
    for file in "$SHARED"/cubes/*.cubex "$SHARED"/oracle/*/scalasca.cubex; do
        echo "$file"
        instr dump "$file" --csv -o theirs.csv
        [ "$(wc -l <theirs.csv)" -gt 5 ]
        instr mean "$file" "$file" -o ours.cubex
        instr dump ours.cubex --csv | cmp - theirs.csv
        instr report "$file" >/dev/null
    done
}

@test "an independent reader agrees with what we read and wrote" {
    need_shared
    need_command python3
    for file in cubes/{cpp-names,bt-mz-bad-checksum,mm-compressed-1} oracle/hybrid/scalasca; do
        instr mean "$SHARED/$file.cubex" -o ours.cubex
        "$SHARED/tools/cubex-compare" ours.cubex "$SHARED/$file.cubex" time visits
    done
}

@test "wrapped counts are negative, and odd value types are left out with a note" {
    need_shared
    between "$(instr dump "$SHARED/cubes/counters-negative.cubex" -m PAPI_L3_DCA | awk -F, '
        NR > 1 && $NF > most { most = $NF } END { print most }')" 1 1e15
    run -0 instr dump "$SHARED/cubes/value-types.cubex"
    contains "$output" 'metric COMPLEX is left out'
}

@test "merging two runs of Score-P completes the cache hierarchy" {
    need_shared
    instr merge "$SHARED"/cubes/mapflow-counters-{1,2}.cubex -o both.cubex
    instr dump both.cubex -m PAPI_L1_ICM,PAPI_L2_ICM,INST_HIT_L2_ >both.csv
    equals "$(total both.csv INST_HIT_L2_)" \
        $(($(total both.csv PAPI_L1_ICM) - $(total both.csv PAPI_L2_ICM)))
    contains "$(instr report both.cubex)" '~INST_ACCESS'
}

@test "runs of different sizes compare with --collapse" {
    need_shared
    local runs=("$SHARED"/oracle/{pipeline,p2p}/scalasca.cubex)
    run -0 instr diff "${runs[@]}" -o apart.cubex
    contains "$output" 'has only 4 of the 6 locations'
    instr diff "${runs[@]}" --collapse -o joined.cubex
    instr dump apart.cubex >apart.csv
    instr dump joined.cubex >joined.csv
    equals "$(total joined.csv visits '' 0 0)" "$(total apart.csv visits)"
}

@test "an index without a count has no rows, as CubeLib writes it, unless there are values" {
    printf 'CUBEX.INDEX\1\0\0\0\0\0\1' >extra/0.index
    sample none.cubex '' ''
    equals "$(values none.cubex time)" ""
    equals "$(values none.cubex visits | wc -w)" 6
    sample cut.cubex 0 1
    run -1 instr dump cut.cubex
    contains "$output" "0.index (metric time): truncated"
}

@test "the time of Score-P's tasks counts once, below TASKS" {
    need_shared
    instr dump "$SHARED/cases/findings/scorep-tasks/profile.cubex" --csv >values.csv
    equals "$(awk -F, '$1 == "time" && $NF < 0' values.csv)" ""
    near "$(total values.csv time 'TASKS;.*;work$' 0 1)" 0.9 0.1
    near "$(total values.csv time '' 0 1)" 0.9 0.1
    equals "$(total values.csv visits 'barrier.*;!.omp task @' 0 1)" 1
}

@test "a metric's name may occur twice, as after cube_merge of different trees" {
    sed 's/<uniq_name>visits/<uniq_name>time/; /id="2" type="POST/,+1d' parts/anchor.xml >extra/anchor.xml
    sample twice.cubex 0 7
    equals "$(values twice.cubex time)" A=7
    equals "$(values twice.cubex time_1 | wc -w)" 6
    contains "$(instr dump twice.cubex 2>&1)" "some metrics occur twice"
}

@test "tasks count once also where CubeLib has made their time exclusive" {
    sed -e 's/type="INCLUSIVE"/type="EXCLUSIVE"/; s|<name>F</name>|&<role>task</role>|' \
        -e 's|<name>C</name>|<name>TASKS</name><role>artificial</role>|' parts/anchor.xml |
        sed 's/INT64/INT8/' >extra/anchor.xml
    printf 'CUBEX.DATA\xf9\x09\x09' >extra/0.data # -7, 9, 9
    sample tasks.cubex '0 3 5' ''
    equals "$(values tasks.cubex time)" 'A=2 A;TASKS;E=9'
    equals "$(values tasks.cubex visits | wc -w)" 6
}

@test "a large result that is mostly idle threads is compressed, says so, and has the same values" {
    "$GENERATE" paths wide -n 8 -t 32 -c 1000
    run -0 pattern-analyzer wide -o small.cubex
    contains "$output" "small.cubex is compressed, which some builds of Cube cannot read; INSTR_COMPRESS=off"
    INSTR_COMPRESS=off run -0 pattern-analyzer wide -o plain.cubex
    refute contains "$output" compressed
    between "$(($(stat -c %s plain.cubex) / $(stat -c %s small.cubex)))" 4 1000
    cmp <(instr dump small.cubex -m time,visits) <(instr dump plain.cubex -m time,visits)
    equals "$(instr mean old.cubex -o few.cubex && tar -xOf few.cubex 0.data | head -c 10)" CUBEX.DATA
}

@test "the mean of many results is that of two, from files and from a pipe" {
    instr mean old.cubex new.cubex -o two.cubex
    instr mean old.cubex new.cubex <(cat old.cubex) new.cubex -o four.cubex
    instr dump two.cubex -m visits >two.csv
    instr dump four.cubex -m visits | diff two.csv -
    [ "$(wc -l <two.csv)" -gt 1 ]
}
