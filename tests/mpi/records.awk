# Reads otf2-print's events, and prints each MPI record in short:
#     RANK CASE FUNCTION RECORD FIELD...
# CASE is the function that main called. A request's id gives way to the line that began it.

function quoted(text) {
    sub(/^[^"]*"/, "", text)
    sub(/".*/, "", text)
    return text
}

function fields(    text) {
    text = $0
    sub(/^[^ ]+ +[0-9]+ +[0-9]+ */, "", text)
    gsub(/ \("[^"]*" <[0-9]+>\)| <[0-9]+>|"|,/, "", text)
    gsub(/(Operation|Communicator|Window|Handle|Mode|Type|Level of Synchronicity): /, "", text)
    gsub(/MPI_COMM_WORLD ?|Root: NONE |Group: |Lock: 0|Operation Flags: |Bytes /, "", text)
    gsub(/: /, "=", text)
    return text
}

$1 == "ENTER" { stack[$2, ++depth[$2]] = quoted($0); next }
$1 == "LEAVE" { depth[$2]--; next }
$1 !~ /^(MPI|RMA|IO|NON_BLOCKING)_/ || $1 ~ /_COLLECTIVE_BEGIN$/ { next }

{
    line = fields()
    if (match(line, / ?(Request|Matching|Matching Id)=[0-9]+$/)) {
        id = substr(line, RSTART)
        line = substr(line, 1, RSTART - 1)
        sub(/.*=/, "", id)
        if (!(($2, id) in began))
            began[$2, id] = stack[$2, depth[$2]] (match(line, /Tag=[0-9]+/) ? \
                " " substr(line, RSTART, RLENGTH) : "")
        else
            line = line " (of " began[$2, id] ")"
    }
    line = $2 " " stack[$2, 2] " " stack[$2, depth[$2]] " " $1 " " line
    gsub(/  +/, " ", line)
    sub(/ $/, "", line)
    print line
}
