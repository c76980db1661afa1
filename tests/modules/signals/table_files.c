// Table reads files as people save them, and refuses those that could mean two things.
#include "../../support.h"

#include <stdio.h>

static const char *model_for(const char *name, const char *contents, const char *column) {
    if (contents) write_file(name, contents);
    return format("run: {end: 1}\nmodules:\n  f: {type: Table, count: 3, file: %s, u: i/2, column: %s}\n", name,
                  column);
}

// Each file holds the line from (0, -1.5) to (1, 1234.5).
static void expect_line(const char *contents, const char *column) {
    sinew_sim *sim = load(model_for("data.csv", contents, column));
    for (int k = 0; k < 3; k++) cr_assert(get(sim, format("f[%d].y", k)) == -1.5 + 618 * k, "%s", contents);
}

Test(table_files, without_a_header) {
    static const char *const files[] = {
        "0,-1.5\n1,1234.5",
        "\uFEFF0,-1.5\r\n1,1234.5\r\n\r\n",
        "0,-1.5\r1,1234.5\r",
        "0;-1,5\n1;1234,5\n",
        "0,0;-1,5\n1,0;1.234,5\n",
        "0,0\t-1,5\n1,0\t1\u00A0234,5\n",
        "0;\u22121,5\n1;1 234,5\n",
        "0;-1.5\n1;1'234.5\n",
        "0,0 -1,5\n1,0 1234,5\n",
        "  0   -1.5\n  1\t1.2345D+3  \n",
        "0 , -1.5\n+1. , 12345e-1\n",
        "\"0\",\"-1,5\"\n\"1\",\"1234,5\"\n",
        "0,-1.5\n1,\"1,234.5\"\n",
        "Run 7 of 2024\n\n0,-1.5,\n,,\n  \n1,1234.5,\n",
        "# a, b\n0,-1.5 # first\n#0.5,7\n% more\n// and more\n1,1234.5,peak\n",
        "0,-1.5 # first, of 2\n1,1234.5, # last, of 2\n",
        "0,(1.5)\n1,1234.5\n",
        "0;1,5-\n1;1.234,5\n",
        "０,－１．５\n１,１２３４.5\n",
        "\033[1;32m0\033[0m,-1.5\n1,1234.5\n",
        "1e-400,-1.5\n1,1234.5\n",
        "Device,scope\nRate,100\n\n0,-1.5\n1,1234.5\n",
    };
    for (size_t k = 0; k < sizeof files / sizeof *files; k++) expect_line(files[k], "2");
}

Test(table_files, with_a_header) {
    static const char *const files[] = {
        "t,h\n0,-1.5\n1,1234.5\n",
        "\"t\", \"H\" \n0,-1.5\n1,1234.5\n",
        "A title, with a comma\n2024\n\nt,v,h\ns,m/s,m\n0,,-1.5\n1,n/a,1234.5\n",
        "sep=;\nt;note;h [m]\n0,0;\"a;\n\"\"b\"\"\";-1,5\n1,0;c, d;1234,5\n",
        "t\tv\th\n0\t\t-1.5\n1\t\t1234.5\n",
        "# t h\n0 -1.5\n1 1234.5\n",
        "t (s)  v (m/s)  h (m)\n0 7 -1.5\n1 7 1234.5\n",
        "t,\"h\n(m)\"\n0,-1.5\n1,1234.5\n",
        ",t,h\n0,0,-1.5\n1,1,1234.5\n",
        "\"\",\"t\",\"h\"\n\"1\",0,-1.5\n\"2\",1,1234.5\n",
        ",Unnamed: 0,t,h\n0,0,1,1234.5\n1,1,0,-1.5\n",
        ",v,h\n0,7,-1.5\n0.5,7,616.5\n1,7,1234.5\n",
        "H;h (\xB0)\n0;-1,5\n1;1234,5\n",
        "t,note,h\n0,item # 4,-1.5\n1,item # 5,1234.5 # last, of 2\n",
        "t,note,h\n0,,-1.5\n0.5,12 # 4,616.5\n1, # 5,1234.5\n",
        "t\tnote\th\n0\ta # b\t-1.5\n1\t# 5\t1234.5\n",
        "t （s）,h （m）\n0,-1.5\n1,1234.5\n",
        "t (s),h [m/s2]\n0 s,-1.5 m/s2\n1s,1234.5\n",
        "t\th\n(s)\t(%)\n0 s\t-1.5%\n1 s\t1234.5 %\n",
        "t,h\n(1),(2)\n(s),(1)\n0,-1.5\n1,1234.5\n",
        "mach,5,h\n0,3,-1.5\n1,3,1234.5\n",
        "```csv\nt,h\n0,-1.5\n1,1234.5\n```\n",
    };
    for (size_t k = 0; k < sizeof files / sizeof *files; k++) expect_line(files[k], "h");
}

Test(table_files, a_number_chooses_a_column_only_beyond_doubt) {
    const char *numbered = "mach,0,2,40\n0,7,-1.5,-1.5\n1,7,1234.5,1234.5\n";
    CONTAINS(refusal(model_for("data.csv", numbered, "'2'")), "write (2) or (3)");
    expect_line(numbered, "(3)");
    expect_line(numbered, "40");
    const char *counted = ",t,h,v\n0,1,1234.5,7\n1,0,-1.5,7\n";
    expect_line(counted, "2");
    CONTAINS(refusal(model_for("data.csv", counted, "3")), "give its name");
}

Test(table_files, in_utf16) {
    FILE *file = fopen(scratch_path("data.csv"), "wb");
    fputs("\xFF\xFE", file);
    for (const char *c = "t\th\r\n0\t-1.5\r\n1\t1234.5\r\n"; *c; c++) fputc(*c, file), fputc(0, file);
    fclose(file);
    expect_line(NULL, "h");
}

static void write_bytes(const char *name, const char *bytes, size_t size) {
    FILE *file = fopen(scratch_path(name), "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

Test(table_files, nul_bytes_may_only_pad_a_cell) {
    static const char padded[] = "t\0\0,h\0\n0,-1.5\n1,1234.5\n\0\0", wide[] = {'0', 0, ',', 0, '1', 0, '2', 0};
    write_bytes("data.csv", padded, sizeof padded - 1);
    expect_line(NULL, "h");
    write_bytes("data.csv", wide, sizeof wide);
    CONTAINS(refusal(model_for("data.csv", NULL, "2")), "NUL byte");
}

Test(table_files, any_column_that_is_in_order_can_be_looked_up_by) {
    expect_line("h,t\n-1.5,0\n1234.5,1\n7,2\n", "h, by: t");
    expect_line("n,t,h\n2,0,-1.5\n1,1,1234.5\n", "h, by: t");
    expect_line("n,t,h\n1,1,1234.5\n2,0,-1.5\n", "3, by: 2");
    write_file("step.csv", "y,x\n9,0\n8,1\n2,1\n0,2\n");
    sinew_sim *sim = load("run: {end: 1}\nmodules: {f: {type: Table, count: 4, file: step.csv, by: x, u: i/2}}");
    NEAR(get(sim, "f[1].y"), 8.5, 0);
    NEAR(get(sim, "f[2].y"), 2, 0);
    const char *message = refusal(model_for("data.csv", "n,t\n4,0\n3,2\n2,1\n1,5\n0,6\n", "n, by: t"));
    CONTAINS(message, "data.csv:4:3");
    CONTAINS(message, "column 2 rises until here, but 1 follows 2");
}

Test(table_files, other_numbers_say_whether_a_mark_parts_thousands) {
    const struct {
        const char *contents;
        double first;
    } cases[] = {{"0,1.234\n", 1.234},
                 {"0;1.234\n1.125;2\n2;3\n", 1.234},
                 {"0;1,234\n", 1.234},
                 {"0;1.234\n0.5;2\n", 1.234},
                 {"0\t1,234\n1\t0,5\n", 1.234},
                 {"0;1.234\n1;2.000,5\n", 1234},
                 {"0\t1,234\n1\t1,000,000\n", 1234},
                 {"0,\"1,234\"\n0.5,2\n", 1234},
                 {"0;1.234;7\n1;2;2.000,5\n", 1234},
                 {"-1.000;1\n-500;2\n500;4\n", 3}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        NEAR(get(load(model_for("data.csv", cases[k].contents, "2")), "f[0].y"), cases[k].first, 0);
}

static void expect_refusals(const char *name, const char *const cases[][3], size_t count) {
    for (size_t k = 0; k < count; k++) {
        const char *message = refusal(model_for(name, cases[k][0], "2"));
        CONTAINS(message, format("%s%s", name, cases[k][1]));
        CONTAINS(message, cases[k][2]);
    }
}

Test(table_files, doubt_is_refused_with_its_line) {
    static const char *const cases[][3] = {
        {"t,h\n0,1\n1,\n2,3\n", ":3:", "column 2 has no value"},
        {"0,\n1,2\n", ":1:", "column 2 has no value"},
        {"0\t\t5\n1\t2\t5\n", ":1:", "column 2 has no value"},
        {"t,h\n,1\n1,2\n", ":2:1", "first cell"},
        {"t,h\nabout,1\n1,2\n", ":2:1", "first cell"},
        {"NaN,1\n1,2\n", ":1:1", "first cell"},
        {"0,1\n#N/A,5\n2,3\n", ":2:1", "'#N/A' in column 1"},
        {"0,1\r1,inf\r", ":2:3", "'inf' in column 2"},
        {"0,1\n1,1e999\n", ":2:3", "not a finite number"},
        {"0,1\n1,5 m\n", ":2:3", "'5 m'"},
        {"t,h (m)\n0,1\n1,5 mm\n", ":3:3", "'5 mm'"},
        {"t (s),h (m)\n0,1\n1,5 s\n", ":3:3", "'5 s'"},
        {"0,1\n1,(-5)\n", ":2:3", "'(-5)'"},
        {"0,1\nTotal,1\n", ":2:1", "'Total'"},
        {"t,h\n0,5,1,5\n", ":2:", "the header has 2"},
        {"t,h\n0,999\n1,1,000\n", ":3:", "3 cells"},
        {"0,5,1,5\n1,2\n", ":2:", "2 cells"},
        {"0 1 2\n1   2\n", ":2:", "2 cells"},
        {"0\t1,234\n", ":1:3", "decimals or thousands"},
        {"0;1.234\n", ":1:3", "decimals or thousands"},
        {"0;1.234\n1;2,5\n", ":1:3", "decimals or thousands"},
        {"0,1\n2,1\n\n1,1\n", ":4:1", "1 follows 2"},
        {"h,t\n1,0\n3,1\n2,2\n", ":4:1", "as column 2 does"},
        {"t,h\n1,10%\n", ":2:3", "'10%' in column 2"},
        {"Length,2500,,1,10\n,,,2,20\n", ":2:1", "column 1 is empty"},
        {",t,h\n0,0,1\n2,1,1\n", ":2:", "row numbers"},
        {",t,h\n0,0,1\n1,2,1\n2,1,1\n", ":4:3", "after the unnamed row numbers"},
        {"t h\n1 0 1\n2 5 1\n", ":2:", "row numbers"},
        {"X,CH1,Start,Increment\nSequence,Volt,-1e-3,1e-6\n0,1\n", ":2:1", "'Sequence'"},
        {"t,h\n", ":1:", "no row of numbers"},
        {"t,h\n12:00:01,5\n", ":2:", "clock time"},
        {"\n", "", "is empty"},
    };
    expect_refusals("data.csv", cases, sizeof cases / sizeof *cases);
}

#define MOTOR "; a comment\nF10 29 80 4-6 0.02 0.07 Maker\n"

Test(table_files, a_thrust_curve_starts_from_nothing) {
    const char *curve = MOTOR "  1 30 ; peak\n\n  2 0\n;\n";
    for (int k = 0; k < 2; k++) {
        sinew_sim *sim = load(model_for(k ? "motor.ENG" : "motor.txt", curve, "thrust"));
        for (int half = 0; half < 3; half++) NEAR(get(sim, format("f[%d].y", half)), 15 * half, 0);
    }
}

Test(table_files, a_thrust_curve_needs_no_header_and_no_last_zero) {
    static const char *const curves[] = {"0.75 30", MOTOR "0.75 30\n", "t,thrust\n0,0\n0.75,30\n0.75,0\n"};
    for (size_t k = 0; k < sizeof curves / sizeof *curves; k++) {
        sinew_sim *sim = load(model_for("motor.eng", curves[k], "thrust"));
        NEAR(get(sim, "f[1].y"), 20, 0);
        NEAR(get(sim, "f[2].y"), 0, 0);
    }
}

Test(table_files, a_faulty_thrust_curve_is_refused) {
    static const char *const cases[][3] = {
        {"F10 29 80\n1 30\n2 0\n", ":1:", "the motor's name"},
        {"F10 29 80 4-6 20 0.07 Maker\n1 30\n2 0\n", ":1:15", "more than the whole motor's"},
        {MOTOR, ":2:", "no points"},
        {MOTOR "1\n2 0\n", ":3:", "a time and a thrust"},
        {MOTOR "1 3O\n2 0\n", ":3:3", "'3O'"},
        {MOTOR "1 30\n0.5 0\n", ":4:", "goes back"},
        {MOTOR "1 30\n2 0\n" MOTOR "1 0\n", ":6:", "second motor"},
    };
    expect_refusals("motor.eng", cases, sizeof cases / sizeof *cases);
}
