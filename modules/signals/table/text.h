// The text of a data file, whatever saved it.
#ifndef SINEW_TABLE_TEXT_H
#define SINEW_TABLE_TEXT_H

#include <sinew/services.h>

// The file in UTF-8 with no byte-order mark, and with spaces for NUL padding and for a terminal's colour codes. Binary
// data are refused. It lasts until the hook returns.
const sinew_source *sinew_plain_text(sinew_module *module, const sinew_source *file);

#endif
