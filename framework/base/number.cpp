// The one C++ file: the standard library converts numbers exactly, quickly and without regard to the locale.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <sinew/services.h>

char *sinew_print_number(char text[SINEW_NUMBER_SIZE], double number) {
    // Left to itself, to_chars prefers 1e-04 and 1e+05 to the 0.0001 and 100000 that people type.
    const double size = std::fabs(number);
    const bool plain = (size >= 1e-6 && size < 1e15) || size == 0;
    return std::to_chars(text, text + SINEW_NUMBER_SIZE, std::isnan(number) ? size : number,
                         plain ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
}

// For a number out of range, of which from_chars does not say at which end.
static bool is_tiny(const char *digits, const char *end) {
    const char *letter = std::find_if(digits, end, [](char c) { return c == 'e' || c == 'E'; });
    const char *leading = std::find_if(digits, letter, [](char c) { return c > '0'; });
    double exponent = 0;
    for (const char *c = letter; c < end; c++)
        if (*c >= '0' && *c <= '9') exponent = 10 * exponent + (*c - '0');
    if (letter < end && letter[1] == '-') exponent = -exponent;
    return exponent < static_cast<double>(leading - std::find(digits, letter, '.'));
}

const char *sinew_scan_number(const char *text, const char *end, double *number) {
    const char *first = end - text > 1 && text[0] == '+' && text[1] != '-' ? text + 1 : text;
    const char *digits = first < end && *first == '-' ? first + 1 : first;
    if (digits == end || !(*digits == '.' || (*digits >= '0' && *digits <= '9'))) return text; // "inf" and "nan"
    const std::from_chars_result result = std::from_chars(first, end, *number);
    if (result.ec == std::errc()) return result.ptr;
    if (result.ec != std::errc::result_out_of_range || !is_tiny(digits, result.ptr)) return text;
    *number = digits == first ? 0.0 : -0.0;
    return result.ptr;
}
