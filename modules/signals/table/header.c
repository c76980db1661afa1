// The units in a sheet's header.
#include "sheet.h"

#include <sinew/units.h>
#include <string.h>

enum { NAMING_ROWS = 2 }; // names, and units below them
enum { LONGEST_UNIT = 24 };

typedef struct label {
    const char *unit; // or NULL
    bool square;      // it stands in square brackets
} label;

// What stands in brackets at the end of a name. Digits there are an index, as in the x[2] that a Tracker writes.
static label label_in(sinew_module *module, const char *name) {
    const char *end = name + strlen(name), *start = end - (end > name);
    if (*start != ']' && *start != ')') return (label){0};
    for (int depth = 1; depth > 0; depth += (*start == end[-1]) - (*start == (end[-1] == ']' ? '[' : '('))) {
        if (start == name) return (label){0};
        start--;
    }
    const sinew_cell inside = sinew_trim((sinew_cell){start + 1 + strspn(start + 1, " "), end - 1});
    if (sinew_is_digit(*inside.start) && strncmp(inside.start, "1/", 2) != 0) return (label){0};
    return (label){sinew_format(module, "%.*s", (int)(inside.end - inside.start), inside.start), *start == '['};
}

static label label_of(sinew_module *module, const sinew_sheet *sheet, size_t index) {
    const sinew_heading *heading = sheet->heading;
    for (int row = 0; heading && row < NAMING_ROWS; heading = heading->above, row++) {
        const label found = label_in(module, sinew_name_in(heading, index));
        if (found.unit) return found;
    }
    return (label){0};
}

// Catalogues write a product as "kN-m" or "Ncm", and a power as "s-1". Returns NULL if it is neither.
static const char *respell(sinew_module *module, const char *unit) {
    sinew_conversion unused;
    const char *spelled = "";
    for (const char *at = unit; *at; at++) {
        const bool joins = at > unit && at[-1] != '^' && strchr("-._", *at);
        spelled = joins ? sinew_format(module, "%s%s", spelled, *at == '-' && sinew_is_digit(at[1]) ? "^-" : "*")
                        : sinew_format(module, "%s%c", spelled, *at);
    }
    if (sinew_read_unit(spelled, &unused)) return spelled;
    for (int cut = *unit == 'm' ? 2 : 1; cut < (int)strlen(unit); cut++) // a leading m is a prefix
        if (sinew_read_unit(spelled = sinew_format(module, "%.*s*%s", cut, unit, unit + cut), &unused)) return spelled;
    return NULL;
}

// Why a unit that is to be converted may not be what it seems, or "".
static const char *doubt_about(sinew_module *module, const char *unit, bool understood) {
    if (strcmp(unit, "g") == 0) return "; write 'gram' for a mass, or 'g0' for an acceleration";
    if (strcmp(unit, "1/min") == 0 || strcmp(unit, "min-1") == 0)
        return "; write 'rpm' if it counts turns, or else 'min^-1'";
    if (understood || strlen(unit) < 2) return "";
    const char *advice = sinew_advice_on_unit(module, unit);
    const char *spelled = !*advice && strlen(unit) <= LONGEST_UNIT ? respell(module, unit) : NULL;
    if (spelled) return sinew_format(module, "; did you mean '%s'?", spelled);
    return *advice || !strchr(unit, '/') ? advice : "; write it in SI symbols";
}

static const char *kept(sinew_module *module, const char *text) {
    return memcpy(sinew_allocate(module, strlen(text) + 1, 1), text, strlen(text) + 1);
}

const char *sinew_unit_in_name(sinew_module *module, sinew_cell name) {
    sinew_conversion unused;
    name = sinew_trim(name);
    const label found = label_in(module, sinew_format(module, "%.*s", (int)(name.end - name.start), name.start));
    return found.unit && sinew_read_unit(found.unit, &unused) ? kept(module, found.unit) : NULL;
}

void sinew_apply_units(sinew_module *module, sinew_sheet *sheet, sinew_converting which) {
    for (size_t index = 0; index < sheet->width; index++) {
        sinew_sheet_column *column = &sheet->columns[index];
        const label found = column->flaw ? (label){0} : label_of(module, sheet, index);
        if (!found.unit) continue;
        sinew_conversion unit;
        const bool understood = sinew_read_unit(found.unit, &unit);
        const bool wanted = which == SINEW_CONVERT_ALL || (which == SINEW_CONVERT_SQUARE && found.square);
        const char *doubt = wanted ? doubt_about(module, found.unit, understood) : "";
        if (*doubt) {
            column->flaw =
                kept(module,
                     sinew_format(module, "the unit '%s' of column %zu is in doubt%s (%s the numbers stay as they are)",
                                  found.unit, sheet->counters + index + 1, doubt,
                                  sheet->has_gaps ? "without the brackets" : "with 'convert: false'"));
            column->flaw_offset = sheet->heading->offset;
        } else if (understood) {
            column->unit = kept(module, wanted ? sinew_si_unit(module, found.unit) : found.unit);
            column->converted_from = wanted ? kept(module, found.unit) : NULL;
            column->rescaled = wanted && !sinew_is_si(&unit);
            for (size_t row = 0; wanted && row < sheet->rows; row++)
                column->values[row] = sinew_to_si(&unit, column->values[row]);
        }
    }
}
