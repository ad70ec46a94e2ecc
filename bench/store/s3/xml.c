#include "store/s3/xml.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

enum { PATH_BYTES_MOST = 256 };

typedef struct {
    XML_Parser parser;
    Xml *xml;
    Text path; /* each name after a slash, the root's too */
    Text text;
} XmlReading;

static void text_cut(Text *text, size_t length)
{
    text->length = length;
    if (text->data)
        text->data[length] = '\0';
}

static void element_begins(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    XmlReading *reading = context;
    if (reading->path.length == 0)
        snprintf(reading->xml->root, sizeof reading->xml->root, "%s", name);
    text_format(&reading->path, "/%s", name);
    text_cut(&reading->text, 0);
    if (reading->path.failed || reading->path.length > PATH_BYTES_MOST)
        XML_StopParser(reading->parser, XML_FALSE);
}

static void element_ends(void *context, const char *name)
{
    XmlReading *reading = context;
    if (reading->path.failed)
        return;
    const char *below_root = strchr(reading->path.data + 1, '/');
    if (below_root) {
        text_append_bytes(&reading->xml->elements, below_root + 1, strlen(below_root));
        text_append_bytes(&reading->xml->elements, text_string(&reading->text),
                          reading->text.length + 1);
    }
    text_cut(&reading->path, reading->path.length - strlen(name) - 1);
    text_cut(&reading->text, 0);
}

static void characters_take(void *context, const char *characters, int length)
{
    text_append_bytes(&((XmlReading *)context)->text, characters, (size_t)length);
}

/* S3 sends none, and its entities could expand without bound. */
static void doctype_refuse(void *context, const char *name, const char *system_id,
                           const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    XML_StopParser(((XmlReading *)context)->parser, XML_FALSE);
}

void xml_parse(const Text *document, Xml *xml)
{
    *xml = (Xml){0};
    XmlReading reading = {.parser = XML_ParserCreate(NULL), .xml = xml};
    if (!reading.parser) {
        xml->elements.failed = true;
        return;
    }
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, element_begins, element_ends);
    XML_SetCharacterDataHandler(reading.parser, characters_take);
    XML_SetStartDoctypeDeclHandler(reading.parser, doctype_refuse);
    /* A server that is still completing an upload sends white space first. */
    const char *text = text_string(document);
    size_t skipped = strspn(text, " \t\r\n");
    if (XML_Parse(reading.parser, text + skipped, (int)(document->length - skipped), XML_TRUE) !=
        XML_STATUS_OK)
        xml->root[0] = '\0';
    XML_ParserFree(reading.parser);
    xml->elements.failed |= document->failed || reading.path.failed || reading.text.failed;
    text_free(&reading.path);
    text_free(&reading.text);
}

bool xml_next(const Xml *xml, XmlElement *element)
{
    if (xml->elements.failed || element->next >= xml->elements.length)
        return false;
    char *path = xml->elements.data + element->next;
    char *text = path + strlen(path) + 1;
    *element = (XmlElement){path, text, (size_t)(text - xml->elements.data) + strlen(text) + 1};
    return true;
}

const char *xml_find(const Xml *xml, const char *path)
{
    for (XmlElement element = {0}; xml_next(xml, &element);)
        if (strcmp(element.path, path) == 0)
            return element.text;
    return "";
}

void xml_append_escaped(Text *text, const char *string)
{
    for (; *string; string++)
        if (strchr("<>&", *string))
            text_format(text, "&#%d;", *string);
        else
            text_append_bytes(text, string, 1);
}
