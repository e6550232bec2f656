#!/bin/bash
# The viewer at scale, in Chromium, beside the page of a tiny result as its floor.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

"$BUILDDIR/tests/viewer/make-result" torus small.cubex
cube-viewer small.cubex -o small.html >/dev/null
"$BUILDDIR/bench/viewer-result" large.cubex >shape.txt
read -r metrics density <shape.txt
writing=$(seconds cube-viewer large.cubex --all-locations -o large.html)
megabytes() { calculate "$(wc -c <"$1") / 1e6"; }

figure "4,096 x 2,000 x $metrics: cells that are not zero" "$(calculate "100 * $density")" %
figure "The .cubex file" "$(megabytes large.cubex)" MB
figure "The page" "$(megabytes large.html)" MB
figure "Writing the page" "$writing" s
rm large.cubex

node "$SRCDIR/bench/viewer.mjs" small.html large.html >times.txt
time_of() { awk -v name="$1" '$1 == name { print $2 }' times.txt; }

figure "First screen of a small result" "$(time_of floor)" ms
figure "First screen" "$(time_of first)" ms
figure "All values read by the browser" "$(time_of loaded)" ms
figure "A click, median" "$(time_of median)" ms
figure "A click, slowest" "$(time_of slowest)" ms
figure "First screen / that of a small result" "$(calculate "$(time_of first) / $(time_of floor)")" x
ratio "First screen / 2 s" "$(time_of first)" 2000 "<= 1"
ratio "Slowest click / 100 ms" "$(time_of slowest)" 100 "<= 1"
