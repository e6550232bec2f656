# Counts the classes of routine `name` in the output of `objdump -d -M intel --no-show-raw-insn`,
# from its text alone. Prints "CLASS COUNT" lines.

function width() {
    return operands ~ /zmm/ ? "_512" : operands ~ /ymm/ ? "_256" : "_128"
}

function operation(    parts, count) {
    if (mnemonic ~ /^(call|jmp)$/ && names_elementary)
        return "transcendental"
    if (mnemonic == "call")
        return "call"
    if (mnemonic ~ /^(j|ret)/)
        return "branch"
    if (mnemonic ~ /nop|^endbr|^vzeroupper|^k/ || $0 ~ /xchg +ax,ax/)
        return "other"
    if (mnemonic ~ /div|sqrt/)
        return "divide"
    count = split(operands, parts, ",")
    if (mnemonic ~ /^v?pxor/ && parts[count] == parts[count - 1])
        return "move"
    if (mnemonic ~ /^v?p?(mov|cvt|shuf|unpck|perm|broadcast|blend|insert|insr|extr|align)/ ||
        mnemonic ~ /^v?(xor|and|andn|or)p[sd]$|^(push|pop|leave|cdqe?|cqo)$/)
        return "move"
    if (mnemonic ~ /^v?p/ && operands ~ /mm[0-9]/)
        return "integer" width()
    if (operands ~ /mm[0-9]/)
        return (mnemonic ~ /d$/ ? "double" : "single") (mnemonic ~ /s[sd]$/ ? "" : width())
    return "integer"
}

/^[0-9a-f]+ <.*>:$/ {
    inside = $2 ~ "^<" name "(\\..*)?>:$"
    next
}

inside && /^ *[0-9a-f]+:\t/ {
    sub(/^[^\t]*\t((cs|data16|lock|notrack|rep|bnd) +)*/, "")
    names_elementary = /<(sin|expf)@/
    sub(/ *#.*/, "")
    mnemonic = $1
    operands = substr($0, length(mnemonic) + 1)
    gsub(/^ +/, "", operands)
    class = operation()

    has_memory = operands ~ /PTR|BCST/ && mnemonic !~ /nop/
    is_first = operands ~ /^[A-Z]+ PTR/
    only_reads = mnemonic ~ /^(cmp|test|call|jmp|push|i?div|i?mul)$/
    loads = mnemonic ~ /^(pop|leave)$/ || has_memory && !(is_first && class == "move" && !only_reads)
    stores = mnemonic == "push" || has_memory && is_first && !only_reads
    counts["load"] += loads
    counts["store"] += stores
    counts[class] += !(class == "move" && (loads || stores))
    counts["instructions"]++
}

END {
    for (class in counts)
        if (counts[class])
            print class, counts[class]
}
