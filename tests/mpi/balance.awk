# Reads otf2-print's events. Prints each send without a receive of the same communicator, ranks, tag
# and size, and the reverse; each request that never ends; and last, the number of messages.

function field(name,    start, text) {
    start = index($0, name ": ")
    text = substr($0, start + length(name) + 2)
    return start ? substr(text, 1, index(text ",", ",") - 1) : ""
}

# The id in a field such as: 1 ("Master thread" <3>)
function id_in(text) {
    sub(/.*</, "", text)
    return text + 0
}

function rank_of(location) {
    return location % 4294967296
}

function message(from, to) {
    return "from " from " to " to " on " id_in(field("Communicator")) " tag " field("Tag") \
        " bytes " field("Length")
}

$1 == "MPI_SEND" || $1 == "MPI_ISEND" {
    sent = message(rank_of($2), rank_of(id_in(field("Receiver"))))
    surplus[sent]++
    messages++
}
$1 == "MPI_RECV" || $1 == "MPI_IRECV" {
    surplus[message(rank_of(id_in(field("Sender"))), rank_of($2))]--
}
$1 ~ /^(MPI_ISEND|MPI_IRECV_REQUEST|NON_BLOCKING_COLLECTIVE_REQUEST)$/ {
    open[rank_of($2), field("Request")] = $1 == "MPI_ISEND" ? sent : ""
}
$1 ~ /^(MPI_ISEND_COMPLETE|MPI_IRECV|MPI_REQUEST_CANCELLED|NON_BLOCKING_COLLECTIVE_COMPLETE)$/ {
    request = rank_of($2) SUBSEP field("Request")
    if (!(request in open))
        print "rank " rank_of($2) " ends request " field("Request") ", which is not open"
    else if ($1 == "MPI_REQUEST_CANCELLED" && open[request] != "")
        surplus[open[request]]--
    delete open[request]
}

END {
    for (key in surplus)
        if (surplus[key])
            print (surplus[key] > 0 ? "unreceived " : "unsent ") key
    for (request in open) {
        split(request, part, SUBSEP)
        print "rank " part[1] " leaves request " part[2] " open"
    }
    print messages + 0 " messages"
}
