// Each array of a component has a table of its own, since its values decide its widths and its constants. Once those
// are settled, tables that came out alike become one, so that components written one by one run as an array does.
// Their parts get the rows that an array's would have.
#ifndef SINEW_MODEL_EXPAND_MERGE_H
#define SINEW_MODEL_EXPAND_MERGE_H

#include "model/model.h"

void sinew_merge_tables(sinew_model *model);
// The same for tables that are alike.
uint64_t sinew_hash_table(const sinew_table *table);

#endif
