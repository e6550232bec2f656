"""every-routine.py TABLE DATABASE: replaces its calls by a few of each replayable routine."""

import json
import random
import re
import sqlite3
import sys

LETTERS = {"uplo": "UL", "diag": "NU", "side": "LR", "layout": "RC", "jobu": "ASN", "jobvt": "ASN"}
INTEGERS = {"m": 13, "n": 9, "k": 5, "kl": 2, "ku": 3, "nrhs": 2, "nb": 4, "info": 0}


def value(routine, name, token):
    if "." in token:
        return None
    if name.startswith("trans"):
        is_hermitian = re.search("her|unm|^[cz]gels", routine)
        return random.choice("NC" if is_hermitian else "NT" if "sy" in routine or "orm" in routine
                             or "gels" in routine else "NTC")
    if name == "jobz" and routine.endswith("gesdd"):
        return random.choice("ASON")
    if token.endswith("'"):
        return random.choice(LETTERS.get(name, "VN"))
    if name.startswith("inc"):
        return random.choice([1, 2] if "y" not in routine else [1, -2])
    return INTEGERS.get(name, 17 if name.startswith("ld") else 4000)


def calls(table):
    for row in re.sub(r"\n +", " ", table).splitlines():
        if row.startswith("@"):
            section = row
        if not re.match("[sdcz]+ ", row) or " * " in row:
            continue
        precisions, pattern, *tokens = row.split(" : ")[0].split()
        for p in precisions:
            name = pattern.replace("?", p).replace("%", "s" if p in "sc" else "d")
            c_name = "cblas_" + name + ("_sub" if re.match("[cz]dot", name) else "")
            for routine in [name, name if section == "@lapack" else c_name]:
                scalars = [t for t in tokens if "[" not in t and t[0] != "="]
                if routine == c_name and section == "@matrix":
                    scalars.append("layout'")
                names = [re.match(r"\w+", token)[0] for token in scalars]
                yield routine, json.dumps({n: value(name, n, t) for n, t in zip(names, scalars)})


random.seed(int(sys.argv[3]) if len(sys.argv) > 3 else 1)
with open(sys.argv[1], encoding="utf-8") as text, sqlite3.connect(sys.argv[2]) as db:
    db.executescript("DELETE FROM shapes; DELETE FROM sites")
    db.executemany("INSERT INTO shapes(routine, arguments) VALUES (?, ?)", calls(text.read()))
    db.execute("INSERT INTO sites SELECT id, 1, 1, id, 1, 0, 1, 1000 FROM shapes")
