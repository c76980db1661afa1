// Loops for the preprocessor, used by machinery.h.
//
// SINEW_FIELDS(PASS, T, (TAG, a, b), ...) expands to PASS_TAG(T, a, b) for each of up to 40 fields.
// SINEW_PORTS(PASS, (T, link), (TAG, a, b), ...) expands to PASS_TAG(T, link, a, b) for up to 12 fields of a link.
// There are two because a macro cannot expand inside itself.
// SINEW_WORDS(prefix, a, b, ...) expands to "prefixa, prefixb, ..." for up to 16 words.
#ifndef SINEW_EACH_H
#define SINEW_EACH_H

#define SINEW_OPEN(...) __VA_ARGS__
#define SINEW_SECOND(a, b, ...) b
#define SINEW_PASTE(a, b) SINEW_PASTE_NOW(a, b)
#define SINEW_PASTE_NOW(a, b) a##b
#define SINEW_COUNT(...)                                                                                               \
    SINEW_PICK(__VA_ARGS__, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19,    \
               18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SINEW_PICK(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21,     \
                   _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, n,   \
                   ...)                                                                                                \
    n

// 1 if it begins with a bracket, else 0.
#define SINEW_IS_TUPLE(...) SINEW_SECOND_NOW(SINEW_TUPLE_FOUND __VA_ARGS__, 0, )
#define SINEW_TUPLE_FOUND(...) , 1,
#define SINEW_SECOND_NOW(...) SINEW_SECOND(__VA_ARGS__)
#define SINEW_SKIP(...)
// The tag and the rest of an item. For vet.h, one that is no tuple is a STRANGER, and one with more after it CROWDED.
#define SINEW_PARTS(item) SINEW_PASTE(SINEW_PARTS_, SINEW_IS_TUPLE(item))(item)
#define SINEW_PARTS_0(item) STRANGER, #item
#define SINEW_PARTS_1(item) SINEW_PARTS_IF(SINEW_IS_TUPLE(SINEW_SKIP item), SINEW_IS_TUPLE(SINEW_SKIP item()), item)
#define SINEW_PARTS_IF(...) SINEW_PARTS_PICK(__VA_ARGS__)
#define SINEW_PARTS_PICK(another, bare, item) SINEW_PARTS_##another##bare(item)
#define SINEW_PARTS_01(item) SINEW_OPEN item
#define SINEW_PARTS_00(item) CROWDED, ""
#define SINEW_PARTS_11(item) CROWDED, ""

#define SINEW_FIELDS(pass, context, ...)                                                                               \
    SINEW_PASTE(SINEW_FIELDS_, SINEW_COUNT(__VA_ARGS__))(pass, context, __VA_ARGS__)
#define SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_ITEM(p, c, SINEW_PARTS(item))
#define SINEW_FIELDS_2(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_1(p, c, __VA_ARGS__)
#define SINEW_FIELDS_3(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_2(p, c, __VA_ARGS__)
#define SINEW_FIELDS_4(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_3(p, c, __VA_ARGS__)
#define SINEW_FIELDS_5(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_4(p, c, __VA_ARGS__)
#define SINEW_FIELDS_6(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_5(p, c, __VA_ARGS__)
#define SINEW_FIELDS_7(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_6(p, c, __VA_ARGS__)
#define SINEW_FIELDS_8(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_7(p, c, __VA_ARGS__)
#define SINEW_FIELDS_9(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_8(p, c, __VA_ARGS__)
#define SINEW_FIELDS_10(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_9(p, c, __VA_ARGS__)
#define SINEW_FIELDS_11(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_10(p, c, __VA_ARGS__)
#define SINEW_FIELDS_12(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_11(p, c, __VA_ARGS__)
#define SINEW_FIELDS_13(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_12(p, c, __VA_ARGS__)
#define SINEW_FIELDS_14(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_13(p, c, __VA_ARGS__)
#define SINEW_FIELDS_15(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_14(p, c, __VA_ARGS__)
#define SINEW_FIELDS_16(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_15(p, c, __VA_ARGS__)
#define SINEW_FIELDS_17(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_16(p, c, __VA_ARGS__)
#define SINEW_FIELDS_18(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_17(p, c, __VA_ARGS__)
#define SINEW_FIELDS_19(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_18(p, c, __VA_ARGS__)
#define SINEW_FIELDS_20(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_19(p, c, __VA_ARGS__)
#define SINEW_FIELDS_21(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_20(p, c, __VA_ARGS__)
#define SINEW_FIELDS_22(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_21(p, c, __VA_ARGS__)
#define SINEW_FIELDS_23(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_22(p, c, __VA_ARGS__)
#define SINEW_FIELDS_24(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_23(p, c, __VA_ARGS__)
#define SINEW_FIELDS_25(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_24(p, c, __VA_ARGS__)
#define SINEW_FIELDS_26(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_25(p, c, __VA_ARGS__)
#define SINEW_FIELDS_27(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_26(p, c, __VA_ARGS__)
#define SINEW_FIELDS_28(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_27(p, c, __VA_ARGS__)
#define SINEW_FIELDS_29(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_28(p, c, __VA_ARGS__)
#define SINEW_FIELDS_30(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_29(p, c, __VA_ARGS__)
#define SINEW_FIELDS_31(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_30(p, c, __VA_ARGS__)
#define SINEW_FIELDS_32(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_31(p, c, __VA_ARGS__)
#define SINEW_FIELDS_33(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_32(p, c, __VA_ARGS__)
#define SINEW_FIELDS_34(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_33(p, c, __VA_ARGS__)
#define SINEW_FIELDS_35(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_34(p, c, __VA_ARGS__)
#define SINEW_FIELDS_36(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_35(p, c, __VA_ARGS__)
#define SINEW_FIELDS_37(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_36(p, c, __VA_ARGS__)
#define SINEW_FIELDS_38(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_37(p, c, __VA_ARGS__)
#define SINEW_FIELDS_39(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_38(p, c, __VA_ARGS__)
#define SINEW_FIELDS_40(p, c, item, ...) SINEW_FIELDS_1(p, c, item) SINEW_FIELDS_39(p, c, __VA_ARGS__)
#define SINEW_FIELDS_ITEM(...) SINEW_FIELDS_CALL(__VA_ARGS__)
#define SINEW_FIELDS_CALL(pass, T, tag, ...) pass##_##tag(T, __VA_ARGS__)

#define SINEW_PORTS(pass, context, ...) SINEW_PASTE(SINEW_PORTS_, SINEW_COUNT(__VA_ARGS__))(pass, context, __VA_ARGS__)
#define SINEW_PORTS_1(p, c, item) SINEW_PORTS_ITEM(p, SINEW_OPEN c, SINEW_PARTS(item))
#define SINEW_PORTS_2(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_1(p, c, __VA_ARGS__)
#define SINEW_PORTS_3(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_2(p, c, __VA_ARGS__)
#define SINEW_PORTS_4(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_3(p, c, __VA_ARGS__)
#define SINEW_PORTS_5(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_4(p, c, __VA_ARGS__)
#define SINEW_PORTS_6(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_5(p, c, __VA_ARGS__)
#define SINEW_PORTS_7(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_6(p, c, __VA_ARGS__)
#define SINEW_PORTS_8(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_7(p, c, __VA_ARGS__)
#define SINEW_PORTS_9(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_8(p, c, __VA_ARGS__)
#define SINEW_PORTS_10(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_9(p, c, __VA_ARGS__)
#define SINEW_PORTS_11(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_10(p, c, __VA_ARGS__)
#define SINEW_PORTS_12(p, c, item, ...) SINEW_PORTS_1(p, c, item) SINEW_PORTS_11(p, c, __VA_ARGS__)
#define SINEW_PORTS_ITEM(...) SINEW_PORTS_CALL(__VA_ARGS__)
#define SINEW_PORTS_CALL(pass, T, link, tag, ...) pass##_##tag(T, link, __VA_ARGS__)

#define SINEW_WORDS(...) SINEW_WORDS_NOW(__VA_ARGS__)
#define SINEW_WORDS_NOW(prefix, ...) SINEW_PASTE(SINEW_WORDS_, SINEW_COUNT(__VA_ARGS__))(prefix, __VA_ARGS__)
#define SINEW_WORDS_1(p, word) p##word
#define SINEW_WORDS_2(p, word, ...) p##word, SINEW_WORDS_1(p, __VA_ARGS__)
#define SINEW_WORDS_3(p, word, ...) p##word, SINEW_WORDS_2(p, __VA_ARGS__)
#define SINEW_WORDS_4(p, word, ...) p##word, SINEW_WORDS_3(p, __VA_ARGS__)
#define SINEW_WORDS_5(p, word, ...) p##word, SINEW_WORDS_4(p, __VA_ARGS__)
#define SINEW_WORDS_6(p, word, ...) p##word, SINEW_WORDS_5(p, __VA_ARGS__)
#define SINEW_WORDS_7(p, word, ...) p##word, SINEW_WORDS_6(p, __VA_ARGS__)
#define SINEW_WORDS_8(p, word, ...) p##word, SINEW_WORDS_7(p, __VA_ARGS__)
#define SINEW_WORDS_9(p, word, ...) p##word, SINEW_WORDS_8(p, __VA_ARGS__)
#define SINEW_WORDS_10(p, word, ...) p##word, SINEW_WORDS_9(p, __VA_ARGS__)
#define SINEW_WORDS_11(p, word, ...) p##word, SINEW_WORDS_10(p, __VA_ARGS__)
#define SINEW_WORDS_12(p, word, ...) p##word, SINEW_WORDS_11(p, __VA_ARGS__)
#define SINEW_WORDS_13(p, word, ...) p##word, SINEW_WORDS_12(p, __VA_ARGS__)
#define SINEW_WORDS_14(p, word, ...) p##word, SINEW_WORDS_13(p, __VA_ARGS__)
#define SINEW_WORDS_15(p, word, ...) p##word, SINEW_WORDS_14(p, __VA_ARGS__)
#define SINEW_WORDS_16(p, word, ...) p##word, SINEW_WORDS_15(p, __VA_ARGS__)

#endif
