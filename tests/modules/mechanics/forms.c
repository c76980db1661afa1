// What RigidBody and Point are built with, as another author would use it.
#include "../../event/methods.h"

#include <sinew/module.h>

SINEW_FORM(AnyProbe, "Probe", 0, NULL, "Gives 1", INPUT(real, y, "1", "the form", DEFAULT(1)))
SINEW_FORM(FlatProbe, "Probe", 2, NULL, "Serves what AnyProbe serves", INPUT(real, y, "1", "the form"))
SINEW_FORM(KeyedProbe, "Probe", 0, "key", "Gives 2", INPUT(real, y, "1", "the form", DEFAULT(2)),
           INPUT(real, key, "1", "chooses this form"))

Test(forms, are_chosen_by_key_in_any_order_and_may_not_overlap) {
    const sinew_type *forms[] = {&sinew_type_AnyProbe, &sinew_type_KeyedProbe};
    const char *path = write_file("model.yaml", "run: {end: 1}\nmodules: {a: {type: Probe}, b: {type: Probe, key: 0}}");
    for (int first = 0; first < 2; first++) {
        sinew_sim *sim = new_sim();
        OK(sim, sinew_register(sim, forms[first]));
        OK(sim, sinew_register(sim, forms[!first]));
        cr_assert_eq(sinew_register(sim, &sinew_type_FlatProbe), SINEW_INVALID);
        CONTAINS(sinew_error(sim), "already a type named 'Probe'");
        OK(sim, sinew_load_file(sim, path));
        NEAR(get(sim, "a.y"), 1, 0);
        NEAR(get(sim, "b.y"), 2, 0);
        const char *text = NULL;
        OK(sim, sinew_describe(sim, &text));
        CONTAINS(text, "  2 Probe\n");
    }
}

SINEW_FORM(KeyedSpring, "Spring", 0, "key", "Adds to the built-in form", INPUT(real, key, "1", "chooses this form"))
SINEW_FORM(OwnSpring, "Spring", 0, NULL, "Replaces the built-in form", INPUT(real, y, "1", "the form", DEFAULT(3)))

Test(forms, add_to_built_in_ones_until_they_overlap) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_KeyedSpring));
    OK(sim, sinew_load_file(sim, source_path("models/spring_damper.yaml")));
    OK(sim, sinew_prepare(sim));
    sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_KeyedSpring));
    OK(sim, sinew_register(sim, &sinew_type_OwnSpring));
    cr_assert_eq(sinew_register(sim, &sinew_type_OwnSpring), SINEW_INVALID);
    OK(sim,
       sinew_load_text(sim, "model.yaml", "run: {end: 1}\nmodules: {a: {type: Spring}, b: {type: Spring, key: 2}}"));
    NEAR(get(sim, "a.y + b.key"), 5, 0);
}
