#include "layout.h"

#include <stdio.h>

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

static const char *obj(int dimensions, const char *text) {
    write_file("net.obj", text);
    return net_model(dimensions, "Mesh", "file: net.obj");
}

Test(obj, reads_one_square_however_it_is_written) {
    const char *forms[] = {
        SQUARE "f 1 2 3 4",
        SQUARE "vt 0 0\nvn 0 0 1\nf 1/1 2//1 3/1/1 4/1/\n",
        SQUARE "f -4/-1/-1 -3//-1 -2 -1\n",
        SQUARE "l 1 2 3\nl 3/1 4/1 1/1\np 1\n",
        SQUARE "f 1 2 \\\n 3\\ \r\n4\n",
        SQUARE "fo 1 2 3 4\n\x1A",
        "f 1 2 3 4\n" SQUARE,
        "v 0 0 0\nv 1 0 0\nl -2 -1\nv 1 1 0\nv 0 1 0\nl -3 -2 -1 -4\n",
        "\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0\r\n\r\nv 1 1 0\r\nv 0 1 0\r\nf 1 2 3 4 \r\n",
        "v 0 0 0\rv 1 0 0\r# note\rv 1 1 0\rv 0 1 0\rf 1 2 3 4\r",
        "\tv\t0\t0  0 # first\nv 1. -0 .0#second\n  v +1 10E-1 0e+000\nv 0 1 0\nf 1 2 3 4#face\n",
        "v 0 0 0 1\nv 1 0 0 0.5 0.5 0.5\nv 1 1 0 255 0 0 255\nv 0 1 0\nf 1 2 3 4\n",
        "# C:\\models\\\n" SQUARE "mtllib my file.mtl\no Würfel\ng a \\\n v\nusemtl\ns off\nvp 1\nlod 2\nf 1 2 3 4\n",
    };
    for (size_t k = 0; k < sizeof forms / sizeof *forms; k++) {
        const char *model = obj(3, forms[k]);
        cr_assert_str_eq(ends_of(model, 3), "0-1 1-2 2-3 3-0", "for:\n%s", forms[k]);
        check_position(load(model), 2, 3, (double[]){1, 1, 0}, 0);
    }
}

Test(obj, merges_equal_positions_and_shared_edges_in_file_order) {
    const char *model = obj(3, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 3 2 1\n"
                               "v 1.0 -0.0 0\nv 1 1 0\nv -0 1e0 0\nv 9 9 9\nf 4 6 5\nl 2 4\nf 1 1 5\n");
    cr_assert_str_eq(ends_of(model, 3), "2-1 1-0 0-2 2-3 3-1 0-3");
    sinew_sim *sim = load(model);
    check_counts(sim, 5, 6);
    check_position(sim, 4, 3, (double[]){9, 9, 9}, 0);
}

Test(obj, welds_a_large_fan_of_separate_triangles) {
    enum { BLADES = 5000 };
    FILE *file = fopen(scratch_path("fan.obj"), "w");
    cr_assert(file);
    for (int k = 0; k < BLADES; k++) fprintf(file, "v 0 0 1\nv %d 1 0\nv %d 1 0\nf -3 -2 -1\n", k, k + 1);
    fclose(file);
    sinew_sim *sim = load(net_model(3, "Mesh", "file: fan.obj"));
    check_counts(sim, BLADES + 2, 2 * BLADES + 1);
    check_position(sim, -1, 3, (double[]){BLADES, 1, 0}, 0);
}

Test(obj, fits_fewer_dimensions_only_if_it_is_flat) {
    check_position(load(obj(2, "v 0 0 7\nv 1 2 7\nl 1 2\n")), 1, 2, (double[]){1, 2}, 0);
    check_position(load(obj(1, "v 0 3 7\nv 4 3 7\nl 1 2\n")), 1, 1, (double[]){4}, 0);
    check_refusal(obj(2, "v 0 0 7\nv 1 2 8\n"), "net.obj:2:7:", "dimensions: 3");
    check_refusal(obj(1, "v 0 0 7\nv 1 2 7\n"), "net.obj:2:5:", "dimensions: 2");
}

Test(obj, reports_a_broken_line_with_its_place) {
    const char *cases[][3] = {
        {"v 1 2", "5:1:", "has 2 numbers"},
        {"v 1 2 3 4 5", "5:1:", "has 5 numbers"},
        {"v 1 two 3", "5:5:", "'two' is not a finite number"},
        {"v 1 2 nan", "5:7:", "finite"},
        {"v 1 2 1e999", "5:7:", "finite"},
        {"v 1,5 2 3", "5:3:", "decimal points"},
        {"v 1 −2 3", "5:5:", "not ASCII"},
        {"v1 2 3", "5:1:", "a space after"},
        {"V 1 2 3", "5:1:", "lower case"},
        {"f 1 2\n3 4", "5:1:", "at least 3"},
        {"f 1 2 3\n4", "6:1:", "not an OBJ statement"},
        {"l 1", "5:1:", "at least 2"},
        {"f 1 2 0", "5:7:", "count from 1"},
        {"f 1 2 5/1", "5:7:", "has 4 vertices"},
        {"f 1 2 18446744073709551617", "5:7:", "out of range"},
        {"l 1 -5\nv 2 2 2", "5:5:", "4 vertices before this line"},
        {"f 1 2 3.0", "5:7:", "not a vertex number"},
        {"f 1 2 /3", "5:7:", "not a vertex number"},
        {"f 1 2 3/1/1/1", "5:7:", "not a vertex number"},
        {"\r\n\rf 1 \\\r\n 2 x", "8:4:", "'x'"},
        {"cstype bspline\ndeg 3\ncurv 0 1 1 2 3 4", "7:1:", "free-form"},
        {"surf 0 1 0 1 1 2 3 4", "5:1:", "free-form"},
        {"call other.obj", "5:1:", "another file"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        check_refusal(obj(3, format(SQUARE "%s\n", cases[k][0])), format("net.obj:%s", cases[k][1]), cases[k][2]);
}

Test(obj, refuses_other_kinds_of_file) {
    check_refusal(obj(3, ""), "net.obj", "no vertices");
    check_refusal(obj(3, "solid part\nfacet normal 0 0 1\nvertex 0 0 0\nendsolid\n"), "net.obj", "no vertices");
    FILE *file = fopen(scratch_path("wide.obj"), "w");
    cr_assert(file && fwrite("v\0 \0", 1, 4, file) == 4 && fclose(file) == 0);
    check_refusal(net_model(3, "Mesh", "file: wide.obj"), "wide.obj", "NUL byte");
}

Test(obj, reads_text_however_it_was_saved) {
    FILE *file = fopen(scratch_path("wide.obj"), "w");
    cr_assert(file);
    fputs("\xFF\xFE", file);
    for (const char *c = "\033[32m# two\033[0m\r\nv 1e-400 0 0\r\nv 3 4 0\r\nl 1 2\r\n"; *c; c++)
        fputc(*c, file), fputc(0, file);
    fclose(file);
    NEAR(get(load(net_model(3, "Mesh", "file: wide.obj")), "net.spring[0].l0"), 5, 0);
}

Test(obj, reads_or_refuses_any_damaged_file) {
    const char alphabet[] = "vfl 0123-/.e#\\\r\n,\xC3";
    uint64_t seed = 1;
    int refused = 0;
    for (int round = 0; round < 300; round++) {
        char text[] = SQUARE "f 1/1 2//1 \\\n-2 4\nl 1 3\n";
        for (int k = 0; k < 2; k++)
            text[(size_t)(next_random(&seed) * (sizeof text - 1))] =
                alphabet[(size_t)(next_random(&seed) * (sizeof alphabet - 1))];
        sinew_sim *sim = load(obj(3, text));
        if (sinew_prepare(sim) == SINEW_OK) continue;
        CONTAINS(sinew_error(sim), "net.obj:");
        refused++;
    }
    cr_assert(refused > 0 && refused < 300);
}
