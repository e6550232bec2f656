#!/bin/sh
# Prints the files of the page, found under the directory $1, as the C table of assets.h.
set -eu
export LC_ALL=C
cd "$1"
names=$(find . -name '*.js' -o -name '*.css' | sed 's|^\./||' | sort)

echo '#include "cube-viewer/assets.h"'
echo 'const struct viewer_asset viewer_assets[] = {'
for name in $names; do
    echo "{\"$name\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$name" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0, 0}};'
