/* The files in page/, which embed.sh turns into C at build time. */
#ifndef OP_FORMAT_HTML_ASSETS_H
#define OP_FORMAT_HTML_ASSETS_H

extern const char op_html_style[], op_html_panels[], op_html_script[];
/* The script's SHA-256 in base64, by which the page's policy lets it run and no other. */
extern const char op_html_script_hash[];

#endif
