/* Just enough XML for anchor.xml: its elements as an array in document order, and escaping. */
#pragma once

#include "common/keys.h"

#include <stdio.h>

enum { CUBE_XML_MAX_ELEMENTS = 16 << 20, CUBE_XML_MAX_DEPTH = 1 << 20 };

struct cube_xml_element {
    const char *name;
    const char *text; /* "" for an element with children */
    /* NULL where there is none. */
    struct cube_xml_element *parent, *first_child, *next_sibling;
    struct cube_xml_element *next; /* in the document */
    long line;
    uint32_t id;              /* the caller's; starts as UINT32_MAX */
    const char *attributes[]; /* name, value, ..., NULL */
};

struct cube_xml {
    struct cube_xml_element *root;
    struct instr_keys strings;
};

/** Parses into a zeroed `xml`, which the caller frees even on failure. Accepts the attribute values
 *  that Cube writes without quotes, and refuses a DTD. */
int cube_xml_parse(struct cube_xml *xml, const char *path, const char *text, size_t size,
                   struct instr_error *err);

void cube_xml_free(struct cube_xml *xml);

/** False for NULL. */
bool cube_xml_is(const struct cube_xml_element *element, const char *name);

/** Both return "" for what is absent. */
const char *cube_xml_attribute(const struct cube_xml_element *element, const char *name);
const char *cube_xml_child_text(const struct cube_xml_element *element, const char *name);

/** Writes text or an attribute's value. Bytes that XML cannot hold become U+FFFD. */
void cube_xml_write_text(FILE *out, const char *text);
