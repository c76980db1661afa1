#include "base/suggest.h"
#include "../support.h"

Test(suggest, offers_the_nearest_name_or_else_the_choices) {
    static const char *const names[] = {"m", "Spring", "string", "stiffness"};
    static const char *const cases[][2] = {
        {"Sprnig", "; did you mean 'Spring'?"},
        {"spring", "; did you mean 'Spring'?"},
        {"mass", "; did you mean 'm'?"},
        {"m0", "; did you mean 'm'?"},
        {"mood", "; choose from m, Spring, string, stiffness"},
        {"stiff", "; did you mean 'stiffness'?"},
        {"zzz", "; choose from m, Spring, string, stiffness"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        sinew_suggestion suggestion = {.wanted = cases[k][0], .topic = SINEW_AS_KEY};
        for (size_t n = 0; n < sizeof names / sizeof *names; n++) sinew_consider(&suggestion, names[n]);
        cr_assert_str_eq(sinew_advice(&suggestion), cases[k][1]);
    }
}

Test(suggest, says_nothing_when_the_choices_are_many_and_far) {
    sinew_suggestion suggestion = {.wanted = format("%0300d", 0)};
    for (int k = 0; k < 100; k++) sinew_consider(&suggestion, "body");
    cr_assert_str_eq(sinew_advice(&suggestion), "");
}
