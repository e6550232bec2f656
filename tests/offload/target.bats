# Target files.
load offload

# edited SCRIPT: runs the command with the round target after that edit by sed.
edited() {
    sed -E "$1" "$ROUND" >my.target
    instr offload a.cubex --target my.target
}

@test "the installed targets load, and a printed one can be used as a file" {
    echo "0 0 1 1 main;work" | profile a.cubex
    local name
    equals "$(instr offload targets 2>/dev/null | cut -d' ' -f1 | xargs)" "gpu fpga vector"
    for name in gpu fpga vector; do
        instr offload targets $name >copy.target
        equals "$(instr offload a.cubex --target copy.target --format json)" \
            "$(instr offload a.cubex --target "${name^^}" --format json)"
    done
    run -1 instr offload a.cubex --target gpus
    contains "$output" "did you mean 'gpu'?"
}

@test "a target may be saved with CRLF, a BOM, capitals, comments and other units" {
    echo "0 0 1 1 main;work" | profile a.cubex
    local plain
    plain=$(edited '')
    contains "$plain" "moves under 4.66 GiB"
    equals "$(edited '1s/^/\xef\xbb\xbf/; s/$/\r/')" "$plain"
    equals "$(edited '/^name/!s/.*/\U&/')" "$plain"
    equals "$(edited 's/.*/\L&/' 2>messages)" "$plain"
    contains "$(cat messages)" "my.target:10: 'gb/s' is taken as GB/s: bytes, not bits"
    equals "$(edited 's/^link_bandwidth.*/\tlink_bandwidth=10000MB\/s  # measured\n/')" "$plain"
}

@test "a fault in a target is named with its line" {
    echo "0 0 1 1 main;work" | profile a.cubex
    local script message
    while IFS='|' read -r script message; do
        run -1 edited "$script"
        contains "$output" "my.target$message"
    done <<'END'
s/^version = 1/version = 2/|:2: the version is '2'
s/^launch/lunch/|:12: unknown key 'lunch'; did you mean 'launch'?
s/10 GB.s/10/|:10: link_bandwidth is '10'; expected a number and one of MB/s, GB/s, TB/s
s/10 GB.s/10,5 GB\/s/|:10: link_bandwidth is '10,5 GB/s'; expected a number
s/10 GB.s/10 Gb\/s/|:10: 'Gb/s' is bits
s/^memory_size.*/memory_size = 40 Gb/|:8: 'Gb' is bits
s/^memory_size.*/memory_size = 40 Gib/|:8: 'Gib' is bits
s/10 GB.s/0 GB\/s/|:10: link_bandwidth is '0 GB/s', which is out of range
s/10 us/nan us/|:12: launch is 'nan us', which is out of range
s/^weight.load.*/weight.load = 2/|:30: weight.load is '2'; expected a number from 0 to 1
/^line/p|:10: line is set on line 9 already
/^host_rate/d|: host_rate is missing
s/= device/= core/|:8: a target of kind core has no memory_size
s/^rate =/rate/|:5: expected KEY = VALUE
END
    head -c 70000 /dev/zero | tr '\0' '\n' >large.target
    run -1 instr offload a.cubex --target large.target
    contains "$output" large.target
}
