// Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5, 1'234.5 and 1.2345D3; with a minus
// as (5) or 5-; and in full-width digits.
#include "records.h"

#include <string.h>

enum { LONGEST_FIGURE = 400, GROUP = 3, LONGEST_PREAMBLE = 4096 };

static const char marks[SINEW_MARK_COUNT] = {0, '.', ','};

static size_t prefix_length(const char *text, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - text) >= length && memcmp(text, prefix, length) == 0 ? length : 0;
}

static const char *after_digits(const char *text, const char *end) {
    while (text < end && sinew_is_digit(*text)) text++;
    return text;
}

// Whether these digits could be the thousands or millions at the head of a number.
static bool could_lead(const char *digits, const char *end) {
    return end > digits && end - digits <= GROUP && *digits != '0';
}

// The length of a gap between thousands that is no point or comma. A plain space counts only where it cannot be meant
// to part two cells.
static size_t gap_length(const char *text, const char *end, char separator) {
    static const char *const gaps[] = {"'", "\u2019", "\u00A0", "\u202F", "\u2009", "\xA0"};
    if (*text == ' ') return separator == ';' || separator == '\t';
    size_t length = 0;
    for (size_t k = 0; k < sizeof gaps / sizeof *gaps && !length; k++) length = prefix_length(text, end, gaps[k]);
    return length;
}

static sinew_mark mark_at(const char *text, const char *end) {
    return text == end ? SINEW_NO_MARK : *text == '.' ? SINEW_POINT : *text == ',' ? SINEW_COMMA : SINEW_NO_MARK;
}

// Notes the lone mark at `mark`, in a number whose digits run from `digits` to `end`.
static void note_mark(const char *digits, const char *mark, const char *end, sinew_figure *figure) {
    bool doubtful = end - mark == GROUP + 1 && could_lead(digits, mark) && after_digits(mark + 1, end) == end;
    *(doubtful ? &figure->doubtful : &figure->decimal) = mark_at(mark, end);
}

// Copies the groups of three digits that follow at `text`, and returns their end.
static const char *copy_groups(const char *text, const char *end, char separator, char **plain, sinew_figure *figure) {
    sinew_mark mark = mark_at(text, end);
    if (mark && after_digits(text + 1, end) < end && mark_at(after_digits(text + 1, end), end))
        figure->thousands = mark;
    while (text < end) {
        size_t gap = figure->thousands ? *text == marks[mark] : gap_length(text, end, separator);
        if (!gap || after_digits(text + gap, end) != text + gap + GROUP) break;
        *plain = mempcpy(*plain, text + gap, GROUP);
        text += gap + GROUP;
    }
    return text;
}

// Unicode's full-width forms lie in the order of ASCII: U+FF01 is '!'.
static sinew_cell narrow(sinew_cell cell, char *copy) {
    char *out = copy;
    for (const char *c = cell.start; c < cell.end; c++) {
        bool wide = cell.end - c >= 3 && c[0] == '\xEF' && (c[1] == '\xBC' || c[1] == '\xBD');
        *out++ = (char)(wide ? ' ' + ((c[1] & 1) << 6 | (c[2] & 0x3F)) : *c);
        if (wide) c += 2;
    }
    return (sinew_cell){copy, out};
}

// Takes the sign off, and returns whether it was a minus.
static bool take_sign(sinew_cell *cell) {
    size_t minus = prefix_length(cell->start, cell->end, "\u2212") + prefix_length(cell->start, cell->end, "-");
    if (minus || *cell->start == '+') {
        cell->start += minus ? minus : 1;
        return minus;
    }
    bool bracketed = *cell->start == '(' && cell->end[-1] == ')';
    if (!bracketed && cell->end[-1] != '-') return false;
    *cell = (sinew_cell){cell->start + bracketed, cell->end - 1};
    return true;
}

// Spells the cell as C would, and reads that.
static bool read_respelled(sinew_cell cell, char separator, sinew_figure *figure) {
    char narrowed[LONGEST_FIGURE] = "", plain[LONGEST_FIGURE], *out = plain;
    if (cell.end - cell.start >= LONGEST_FIGURE) return false;
    cell = narrow(cell, narrowed);
    if (take_sign(&cell)) *out++ = '-';
    const char *digits = cell.start, *end = cell.end, *lead_end = after_digits(digits, end), *text = lead_end;
    if (text == digits && mark_at(text, end) != SINEW_POINT) return false;
    out = mempcpy(out, digits, (size_t)(text - digits));
    if (could_lead(digits, text)) text = copy_groups(text, end, separator, &out, figure);

    sinew_mark mark = mark_at(text, end);
    if (mark) {
        if (mark == figure->thousands || text + 1 == end) return false;
        note_mark(text == lead_end ? digits : text, text, end, figure);
        *out++ = '.';
        text++;
    }
    for (; text < end; text++) *out++ = (char)(*text == 'D' || *text == 'd' ? 'e' : *text);
    return sinew_scan_number(plain, out, &figure->value) == out;
}

bool sinew_read_figure(sinew_cell cell, char separator, sinew_figure *figure) {
    *figure = (sinew_figure){0};
    if (cell.start >= cell.end) return false;
    if (sinew_scan_number(cell.start, cell.end, &figure->value) != cell.end)
        return read_respelled(cell, separator, figure);
    const char *digits = cell.start + (*cell.start == '-' || *cell.start == '+');
    note_mark(digits, after_digits(digits, cell.end), cell.end, figure);
    return true;
}

sinew_cell sinew_drop_unit(sinew_cell cell, sinew_cell heading) {
    const size_t length = (size_t)(heading.end - heading.start);
    if (!memchr(heading.start, ')', length) && !memchr(heading.start, ']', length)) return cell;
    const char *unit = NULL;
    for (const char *c = heading.start; c < heading.end; c++) {
        if (*c == '(' || *c == '[') unit = c + 1;
        if (!unit || (*c != ')' && *c != ']')) continue;
        if (c > unit && !sinew_is_digit(*unit) && c - unit < cell.end - cell.start &&
            memcmp(unit, cell.end - (c - unit), (size_t)(c - unit)) == 0)
            return sinew_trim((sinew_cell){cell.start, cell.end - (c - unit)});
        unit = NULL;
    }
    return cell;
}

// Above the numbers, (1) is the unit of a ratio, and (1), (2), (3) count the columns.
static bool could_be_label(sinew_cell cell, size_t index, double value) {
    return *cell.start == '(' && after_digits(cell.start + 1, cell.end) + 1 == cell.end &&
           (value == -1 || value == -1 - (double)index);
}

bool sinew_is_figure(const sinew_records *in, size_t index) {
    if (index >= in->count) return false;
    sinew_figure figure;
    const sinew_cell cell = in->cells[index];
    if (sinew_read_figure(cell, in->separator, &figure)) return !could_be_label(cell, index, figure.value);
    if (after_digits(cell.start, cell.end) == cell.start && *cell.start != '-') return false;
    const char *top = in->source->text;
    const sinew_cell above = {top, in->start - top < LONGEST_PREAMBLE ? in->start : top + LONGEST_PREAMBLE};
    return sinew_read_figure(sinew_drop_unit(cell, above), in->separator, &figure);
}
