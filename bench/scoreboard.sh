#!/bin/bash
# How often the first finding is the planted one. Takes the options of docs/scoreboard.md.
exec node "$SRCDIR/tests/scoreboard/scoreboard.mjs" "$@"
