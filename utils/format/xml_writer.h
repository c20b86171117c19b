/* XML, a tag to a line. A library for this would add to the start of every command. */
#ifndef OP_FORMAT_XML_WRITER_H
#define OP_FORMAT_XML_WRITER_H

#include "utils/format/page.h"

/* Begin a start tag. Add its attributes, then call op_xml_enter() or op_xml_end_empty(). */
void op_xml_begin(struct op_page *page, const char *tag);
/* `value` may hold any bytes. */
void op_xml_text(struct op_page *page, const char *attribute, const char *value);
void op_xml_number(struct op_page *page, const char *attribute, uint64_t value);
void op_xml_enter(struct op_page *page);
void op_xml_end_empty(struct op_page *page);

/* A whole start tag with no attributes, and an end tag. */
void op_xml_open(struct op_page *page, const char *tag);
void op_xml_close(struct op_page *page, const char *tag);

#endif
