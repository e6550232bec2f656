#include "cube/xml.h"

#include "common/text.h"
#include "common/utf8.h"

#include <expat.h>

struct parser {
    struct cube_xml *xml;
    XML_Parser expat;
    struct cube_xml_element *open, *newest;
    struct cube_xml_element *closed; /* the open element's latest child */
    struct instr_text text;
    size_t count, depth;
    const char *refusal;
};

static void refuse(struct parser *parser, const char *why)
{
    parser->refusal = why;
    XML_StopParser(parser->expat, XML_FALSE);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct parser *parser = context;
    size_t words = 0;
    while (attributes[words])
        words++;
    struct cube_xml_element *element =
        instr_alloc(1, sizeof *element + (words + 1) * sizeof *element->attributes);
    element->name = instr_keys_intern(&parser->xml->strings, name);
    element->text = "";
    element->parent = parser->open;
    element->line = (long)XML_GetCurrentLineNumber(parser->expat);
    element->id = UINT32_MAX;
    for (size_t i = 0; i < words; i++)
        element->attributes[i] = instr_keys_intern(&parser->xml->strings, attributes[i]);

    if (parser->closed)
        parser->closed->next_sibling = element;
    else if (parser->open)
        parser->open->first_child = element;
    *(parser->newest ? &parser->newest->next : &parser->xml->root) = element;
    parser->open = parser->newest = element;
    parser->closed = NULL;
    parser->text.length = 0;

    if (++parser->count > CUBE_XML_MAX_ELEMENTS)
        refuse(parser, "too many elements");
    else if (++parser->depth > CUBE_XML_MAX_DEPTH)
        refuse(parser, "nested too deeply");
}

static void end_element(void *context, const char *name)
{
    (void)name;
    struct parser *parser = context;
    if (!parser->open->first_child && parser->text.length > 0)
        parser->open->text = instr_keys_intern(&parser->xml->strings, parser->text.data);
    parser->closed = parser->open;
    parser->open = parser->open->parent;
    parser->depth--;
}

static void add_text(void *context, const char *text, int length)
{
    struct parser *parser = context;
    if (!parser->closed)
        instr_text_append(&parser->text, text, (size_t)length);
}

static void start_doctype(void *context, const char *name, const char *system_id,
                          const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(context, "a DTD is not allowed");
}

/* Passes the text to expat without the attributes of <cubepl> and <cubeplaggr>, whose values Cube
 * leaves unquoted. Nothing here needs them. */
static bool feed(XML_Parser expat, const char *text, size_t size)
{
    static const char tag[] = "<cubepl";
    const char *end = text + size;
    for (const char *at; (at = memmem(text, (size_t)(end - text), tag, strlen(tag)));) {
        while (at < end && *at != ' ' && *at != '>')
            at++;
        const char *close = memchr(at, '>', (size_t)(end - at));
        if (!close)
            break;
        if (XML_Parse(expat, text, (int)(at - text), false) != XML_STATUS_OK)
            return false;
        text = close > at && close[-1] == '/' ? close - 1 : close;
    }
    return XML_Parse(expat, text, (int)(end - text), true) == XML_STATUS_OK;
}

int cube_xml_parse(struct cube_xml *xml, const char *path, const char *text, size_t size,
                   struct instr_error *err)
{
    struct parser parser = {.xml = xml, .expat = instr_checked(XML_ParserCreate(NULL))};
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, start_element, end_element);
    XML_SetCharacterDataHandler(parser.expat, add_text);
    XML_SetStartDoctypeDeclHandler(parser.expat, start_doctype);

    int rc = 0;
    if (!feed(parser.expat, text, size))
        rc = instr_fail(
            err, path, 0, "anchor.xml, line %ld: %s", (long)XML_GetCurrentLineNumber(parser.expat),
            parser.refusal ? parser.refusal : XML_ErrorString(XML_GetErrorCode(parser.expat)));
    XML_ParserFree(parser.expat);
    instr_text_free(&parser.text);
    return rc;
}

void cube_xml_free(struct cube_xml *xml)
{
    while (xml->root) {
        struct cube_xml_element *next = xml->root->next;
        free(xml->root);
        xml->root = next;
    }
    instr_keys_free(&xml->strings);
}

bool cube_xml_is(const struct cube_xml_element *element, const char *name)
{
    return element && strcmp(element->name, name) == 0;
}

const char *cube_xml_attribute(const struct cube_xml_element *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return "";
}

const char *cube_xml_child_text(const struct cube_xml_element *element, const char *name)
{
    for (element = element->first_child; element; element = element->next_sibling)
        if (cube_xml_is(element, name))
            return element->text;
    return "";
}

void cube_xml_write_text(FILE *out, const char *text)
{
    static const char *const entities[] = {
        ['\t'] = "&#9;", ['\n'] = "&#10;",  ['\r'] = "&#13;", ['"'] = "&quot;",
        ['&'] = "&amp;", ['\''] = "&apos;", ['<'] = "&lt;",   ['>'] = "&gt;",
    };
    char *valid = instr_utf8_repair(text, strlen(text));
    for (char *at = valid; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == 0xef && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf'))
            at[2] = '\xbd'; /* XML excludes U+FFFE and U+FFFF */
        if (byte < INSTR_COUNT(entities) && entities[byte])
            fputs(entities[byte], out);
        else if (byte < ' ')
            fputs(INSTR_REPLACEMENT_CHARACTER, out);
        else
            putc_unlocked(byte, out);
    }
    free(valid);
}
