/* A server's XML answer, as a flat list of its elements in the order in which they end. */
#pragma once

#include "base/text.h"

typedef struct {
    char root[64]; /* "" unless the whole document is well formed */
    Text elements; /* of each below the root: its path, as "Contents/Key", and its text */
} Xml;

typedef struct {
    const char *path;
    char *text; /* "" for one that holds others */
    size_t next;
} XmlElement;

/* Check elements.failed, and free them. */
void xml_parse(const Text *document, Xml *xml);

/* Start from {0}. */
bool xml_next(const Xml *xml, XmlElement *element);

/* The text of the first element at PATH, or "". */
const char *xml_find(const Xml *xml, const char *path);

void xml_append_escaped(Text *text, const char *string);
