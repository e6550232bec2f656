# What the analyzer makes of a script's samples, on traces with exact times.
load ../helpers
load ../analyzer/analyzer

# steps COUNT WORK0 WORK1: each rank does its work and then meets the other. Work is a list such
# as "smooth:2 solve/numpy:1.5", in milliseconds. A sample falls every 4 ms or so.
steps() {
    awk -v count="$1" -v work0="$2" -v work1="$3" '
        function work(text, now,    parts, n, i, part, names, depth, k) {
            n = split(text, parts, " ")
            for (i = 1; i <= n; i++) {
                split(parts[i], part, ":")
                now += part[2]
                for (; due < now; due += 3.9 + 0.2 * (++samples * 0.618034 % 1)) {
                    if (due < last || part[1] == "unseen")
                        continue
                    depth = split("main/" part[1], names, "/")
                    for (k = 1; k <= depth; k++)
                        printf " +py_%s", names[k]
                    printf " line:%d +(samples) %.4f -", 10 * i, last = due
                    for (k = 1; k <= depth; k++)
                        printf " -"
                }
            }
            return now
        }
        function length_of(text,    parts, n, sum) {
            for (n = split(text, parts, /[ :]/); n > 0; n -= 2)
                sum += parts[n]
            return sum
        }
        BEGIN {
            step = (length_of(work0) > length_of(work1) ? length_of(work0) : length_of(work1)) + 0.013
            for (rank = 0; rank < 2; rank++) {
                printf "%d: 0 +MPI_Init -\n", rank
                due = 0.5 + rank
                last = 0
                for (s = 0; s < count; s++) {
                    printf " %.4f", work(rank ? work1 : work0, s * step)
                    last = (s + 1) * step
                    printf " +py_main +MPI_Allreduce begin %.4f end:allreduce:-1 - -\n", last
                }
            }
        }' | scripted
}

cause() {
    found ".findings[0].cause.$1"
}

@test "long steps have their own samples, and the cause its count and line" {
    steps 5 "smooth:200 assemble:150" "smooth:200 assemble:30"
    near "$(ms comp 'py_assemble$' 0)" 750 3
    near "$(ms comp 'py_smooth$' 1)" 1000 3
    equals "$(ms time '' 0)" "$(ms time '' 1)"
    equals "$(cause samples)" "$(total values.csv visits 'py_assemble;\(samples\)$' 0)"
    contains "$(cause text)" "samples; most of the difference is at app.c:20."
    near "$(found '.findings[0].gain.seconds')" 0.3 5
}

@test "a sample that makes its tiny step three times as long still stands for the others" {
    awk 'BEGIN { print "0: 0 +MPI_Init -"
        for (step = 1; step <= 20000; step++) {
            if (step % 200 == 0)
                printf " +py_work +(samples) %.4f - -", now += 0.06
            printf " %.4f +py_main +MPI_Barrier begin end:barrier - -\n", now += 0.02
        } }' | scripted
    near "$(ms comp 'py_work$')" 406 3
}

@test "steps shorter than the time between samples pool theirs, so even work gets little blame" {
    steps 4000 "smooth:0.6 assemble:0.3" "smooth:0.6 assemble:0.05"
    near "$(ms comp 'py_assemble$' 0)" 1200 7
    near "$(ms comp 'py_smooth$' 0)" 2400 7
    near "$(ms comp '' 0)" 3600 0.01
    near "$(ms delay_n2n 'py_assemble$' 0)" 1000 10
    equals "$(cause function)" py_assemble
    near "$(found '.findings[0].gain.seconds')" 0.5 10
}

@test "the user's function is named rather than a library's" {
    steps 5 "smooth:100 solve/numpy_inv/numpy_inner:150" "smooth:100 solve/numpy_inv/numpy_inner:30"
    equals "$(cause function)" py_solve
    steps 5 "smooth:100 numpy_inv/numpy_inner:150" "smooth:100 numpy_inv/numpy_inner:30"
    equals "$(cause function)" py_numpy_inv
}

@test "work that is measured needs no samples, and its function is named" {
    scripted <<'END'
0: 0 +MPI_Init - +py_main +py_solve +(samples) 12 - +dgesv 40 - - +MPI_Barrier begin end:barrier:-1 - -
1: 0 +MPI_Init - +py_main +py_solve +(samples) 12 - +dgesv 14 - - +MPI_Barrier begin 40 end:barrier:-1 - -
END
    equals "$(cause function)" py_solve
    equals "$(cause 'samples // "none"')" none
}

@test "a few samples name no function, as a cause or as a hot spot" {
    steps 1 "smooth:8 assemble:26" "smooth:8 assemble:2"
    equals "$(total values.csv visits 'py_assemble;\(samples\)$' 0)" 7
    near "$(found '.findings[0].seconds')" 0.024
    equals "$(found '[.findings[].cause, .hotspots[]] | tostring | test("py_")')" false
}

@test "time in which nothing was sampled is not shared out" {
    steps 1 "smooth:12 unseen:3000" "smooth:12"
    between "$(ms comp 'py_smooth$' 0)" 12 150
}
