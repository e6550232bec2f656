# Whatever bytes a run's names hold, the text that we write for other programs is UTF-8.
load ../helpers

export ODD=$'\xe9\xc0\xff' SHOWN=$'\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd'
export OPENBLAS_NUM_THREADS=1

# The bytes are in the names of the directory, source, program, host, a function, an event and a
# stage, and in an argument.
setup_file() {
    mkdir "$BATS_FILE_TMPDIR/dir$ODD"
    cd "$BATS_FILE_TMPDIR/dir$ODD" || return
    cat >"source$ODD.c" <<END
#include <instr/instr.h>
#include <string.h>
#include <sys/utsname.h>
volatile double sum;
__attribute__((no_instrument_function)) int uname(struct utsname *system)
{
    *system = (struct utsname){.nodename = "host$ODD"};
    return 0;
}
__attribute__((noinline)) void smallQQQ(void) { sum += 1; }
__attribute__((noinline)) void smaller(void) { sum += 2; }
int main(void)
{
    instr_event *event = instr_event_register("event$ODD");
    instr_stage_push(instr_stage_register("stage$ODD"));
    instr_event_begin(event);
    for (int i = 0; i < 2000; i++)
        smallQQQ();
    smaller();
    for (int i = 0; i < WORK; i++)
        sum += i;
    instr_log_flops(1e6);
    instr_log_bytes(1e6);
    instr_event_end(event);
    instr_stage_pop();
}
END
    build app -DWORK=20000000
    INSTR_DIR=run INSTR_SAMPLE=1000 INSTR_SUMMARY=csv "./app$ODD" "word$ODD" >at-exit.csv
    INSTR_DIR=profile INSTR_MODE=profile INSTR_SUMMARY=json "./app$ODD" "word$ODD" >at-exit.json
    pattern-analyzer run --json >findings.json
}

setup() {
    cd "$BATS_FILE_TMPDIR/dir$ODD" || return
}

# No compiler takes such bytes in a name, so they are put into the binary.
rename_function() {
    LC_ALL=C sed -i "s/QQQ/$ODD/g" "$1"
}

# build NAME FLAG...
build() {
    instr-cc -O1 -g --instr-functions=all "${@:2}" "source$ODD.c" -o "$1$ODD"
    rename_function "$1$ODD"
}

# shows WORD <TEXT: the text is UTF-8, and has that word's name in it.
shows() {
    cat >"$BATS_TEST_TMPDIR/text"
    iconv -f UTF-8 -t UTF-16 "$BATS_TEST_TMPDIR/text" >/dev/null
    contains "$(cat "$BATS_TEST_TMPDIR/text")" "$1$SHOWN"
}

@test "exports, scores and summaries are UTF-8" {
    local format result
    for format in perfetto csv folded; do
        instr export run --format $format | shows small
    done
    shows event <at-exit.csv
    shows event <at-exit.json
    for result in run profile; do
        instr dump $result --csv | shows small
        instr score $result --csv | shows source
        for format in csv json; do
            instr report $result --summary --format $format | shows stage
            instr report $result --roofline --format $format \
                --machine "$BATS_TEST_DIRNAME/stored/machine-1.json" | shows event
        done
        instr offload $result --by callpath --format json | shows app
    done
    instr report run --lines --format csv | shows source
    instr report run --lines --format json | shows source
}

@test "findings, and the text in a result, are UTF-8" {
    shows host <findings.json
    shows word <findings.json
    shows source <run/samples.json
    tar -xOf run/analysis.cubex --wildcards '*.json' | shows source
    tar -xOf profile/profile.cubex anchor.xml | gzip -dcf | shows host
    cube-viewer run -o page.html
    iconv -f UTF-8 -t UTF-16 page.html >/dev/null
}

@test "a memory run is UTF-8" {
    need_plugin clang
    build memory --instr-memory -DWORK=10
    INSTR_DIR=memory "./memory$ODD" "word$ODD"
    shows small <memory/memory.jsonl
    instr offload memory memory --format json | shows small
}

@test "the instruction mix is UTF-8" {
    [ "$HAVE_ZYDIS" = yes ] || skip "this build has no Zydis"
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 is decoded"
    instr offload mix run --binary "app$ODD" --format json | shows app
}

@test "stored BLAS calls and their exports are UTF-8" {
    instr blas record --help >/dev/null 2>&1 || skip "this build has no SQLite"
    need_command sqlite3
    cat >"caller$ODD.c" <<END
double ddot_(int *, double *, int *, double *, int *);
int dotQQQ(void) { int one = 1; double x = 0; return ddot_(&one, &x, &one, &x, &one); }
int main(void) { return dotQQQ(); }
END
    cc -g "caller$ODD.c" -o "caller$ODD" -lblas || skip "BLAS cannot be linked"
    rename_function "caller$ODD"
    instr blas record -o calls.db -- "./caller$ODD" "word$ODD"
    sqlite3 calls.db .dump | shows word
    instr blas export calls.db --format csv | shows dot
    instr blas export calls.db --format json | shows dot

    sqlite3 calls.db "UPDATE callers SET label = 'older$ODD'"
    instr blas export calls.db --format csv | shows older
}

@test "a proposed filter matches the program's own bytes, whether a trace or a profile gave it" {
    local result other
    for result in run profile; do
        instr score $result -o $result.filter
        INSTR_DIR=less-$result INSTR_MODE=profile INSTR_FILTER=$result.filter "./app$ODD"
        instr dump less-$result --csv >values.csv
        no_path values.csv "small$SHOWN"
        equals "$(total values.csv visits 'smaller$')" 1
        for other in run profile; do
            instr score $other --filter $result.filter --csv >score.csv
            equals "$(cell score.csv excluded "region=small$SHOWN")" 1
        done
    done
}
