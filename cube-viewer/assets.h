/* The modules and style sheets under page/, which embed.sh compiles into the program. */
#pragma once

struct viewer_asset {
    const char *name; /* relative to page/; NULL ends the table */
    const char *text;
};

extern const struct viewer_asset viewer_assets[];
