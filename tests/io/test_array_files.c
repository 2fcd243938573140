/* NPY files, written here byte by byte as the format's description has them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "palpa/array_file.h"
#include "support/support.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define BYTES(literal) literal, sizeof(literal) - 1
#define HEADER(type, shape) "{'descr': '" type "', 'fortran_order': False, 'shape': " shape ", }\n"

static const char *write_bytes(const char *bytes, size_t size)
{
    const char *path = scratch_path("array.npy");
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

static const char *write_npy(int version, const char *header, const char *numbers, size_t size)
{
    char bytes[1024] = "\x93NUMPY";
    const size_t length = strlen(header), start = version == 1 ? 10 : 12;
    bytes[6] = (char)version;
    bytes[8] = (char)(length % 256);
    bytes[9] = (char)(length / 256);
    snprintf(bytes + start, sizeof bytes - start, "%s", header);
    memcpy(bytes + start + length, numbers, size);
    return write_bytes(bytes, start + length + size);
}

static size_t read_bytes(const char *path, char *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");
    ck_assert(file);
    const size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

static palpa_shaped_array read_array(const char *path)
{
    palpa_shaped_array array;
    palpa_error error;
    ck_assert_msg(palpa_read_array(path, &array, &error) == PALPA_OK, "%s", error.message);
    return array;
}

static void check_refusal(const char *path, const char *message)
{
    palpa_shaped_array array;
    palpa_error error;
    ck_assert_int_eq(palpa_read_array(path, &array, &error), PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, path);
    ASSERT_CONTAINS(error.message, message);
    ck_assert_ptr_null(array.data);
}

static double number_in(const palpa_shaped_array *array, size_t i)
{
    switch (array->type) {
    case PALPA_FLOAT32:
        return ((const float *)array->data)[i];
    case PALPA_FLOAT64:
        return ((const double *)array->data)[i];
    case PALPA_INT32:
        return ((const int32_t *)array->data)[i];
    case PALPA_UINT32:
        return ((const uint32_t *)array->data)[i];
    case PALPA_INT64:
        return (double)((const int64_t *)array->data)[i];
    default:
        return (double)((const uint64_t *)array->data)[i];
    }
}

static const struct {
    const char *code, *big_endian;
    palpa_type type;
    double value;
} numbers[] = {{"f2", "\xc1\x40", PALPA_FLOAT32, -2.625},
               {"f2", "\x00\x03", PALPA_FLOAT32, 0x3p-24},
               {"f2", "\x7b\xff", PALPA_FLOAT32, 65504},
               {"f2", "\xfc\x00", PALPA_FLOAT32, -INFINITY},
               {"f4", "\xbf\xc0\x00\x01", PALPA_FLOAT32, -1.5 - 0x1p-23},
               {"f8", "\x3f\xb9\x99\x99\x99\x99\x99\x9a", PALPA_FLOAT64, 0.1},
               {"i1", "\xfe", PALPA_INT32, -2},
               {"u1", "\xfe", PALPA_UINT32, 254},
               {"i2", "\xfe\x01", PALPA_INT32, -511},
               {"i2", "\x01\xfe", PALPA_INT32, 510},
               {"u2", "\xfe\x01", PALPA_UINT32, 65025},
               {"i4", "\x80\x00\x00\x01", PALPA_INT32, -2147483647},
               {"u4", "\x80\x00\x00\x01", PALPA_UINT32, 2147483649},
               {"i8", "\xff\xff\xff\x00\x00\x00\x00\x01", PALPA_INT64, 1 - 0x1p40},
               {"u8", "\x80\x00\x00\x00\x00\x01\x00\x00", PALPA_UINT64, 0x1p63 + 0x1p16}};

START_TEST(every_type_is_read_in_both_orders_and_all_versions)
{
    const size_t size = (size_t)(numbers[_i].code[1] - '0');
    for (int variant = 0; variant < 6; variant++) {
        const bool big = variant % 2;
        char header[100], bytes[8];
        snprintf(header, sizeof header, HEADER("%c%s", "(1,)"), big ? '>' : '<', numbers[_i].code);
        for (size_t k = 0; k < size; k++)
            bytes[k] = numbers[_i].big_endian[big ? k : size - 1 - k];
        const char *path = write_npy(1 + variant / 2, header, bytes, size);
        palpa_shaped_array array = read_array(path);
        ck_assert_int_eq(array.type, numbers[_i].type);
        ck_assert(number_in(&array, 0) == numbers[_i].value);
        palpa_free_shaped_array(&array);

        palpa_array rows;
        ck_assert_int_eq(palpa_read_rows(path, 1, &array, &rows, NULL), PALPA_OK);
        ck_assert(rows.type <= PALPA_FLOAT64 && rows.count == 1 && rows.data == array.data);
        ck_assert(number_in(&array, 0) == numbers[_i].value);
        palpa_free_shaped_array(&array);
    }
}
END_TEST

START_TEST(fortran_order_becomes_c_order)
{
    char bytes[24];
    for (int i = 0; i < 24; i++)
        bytes[i] = (char)(12 * (i % 2) + 4 * (i / 2 % 3) + i / 6);
    palpa_shaped_array array = read_array(write_npy(
        1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 4), }", bytes, sizeof bytes));
    ck_assert(array.dimensions == 3 && array.shape[0] == 2 && array.shape[2] == 4);
    for (size_t i = 0; i < 24; i++)
        ck_assert_double_eq(number_in(&array, i), (double)i);
    palpa_free_shaped_array(&array);
}
END_TEST

START_TEST(headers_of_other_writers_are_read)
{
    static const char *const headers[] = {
        "{\"shape\":(1,2),\"fortran_order\":False,\"descr\":\"i1\"}",
        "{'descr': '=i1', 'fortran_order': False, 'shape': (1L, 2L), }      \n",
        " { 'descr' : '|i1' ,\r\n\t'fortran_order' : True , 'shape' : ( 1 , 2 , ) , } "};
    for (size_t i = 0; i < LENGTH(headers); i++) {
        palpa_shaped_array array = read_array(write_npy(1, headers[i], BYTES("\7\10")));
        ck_assert(array.dimensions == 2 && array.shape[1] == 2 && number_in(&array, 1) == 8);
        palpa_free_shaped_array(&array);
    }
}
END_TEST

#define EIGHT_ONES "1,1,1,1,1,1,1,1,"

static const struct {
    const char *header, *message;
} faults[] = {{HEADER("<c8", "(1,)"), "type is '<c8'"},
              {HEADER("<f16", "(1,)"), "type is '<f16'"},
              {HEADER("|O", "(1,)"), "type is '|O'"},
              {HEADER("|b1", "(8,)"), "type is '|b1'"},
              {HEADER("", "(8,)"), "type is ''"},
              {"{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (1,)}", "named fields"},
              {HEADER("<f4", "(3,)"), "takes 12 bytes, but 8 follow the header; is the file cut"},
              {HEADER("<f4", "(1,)"), "more than one array"},
              {HEADER("<f4", "(100000000000, 3)"), "cut short"},
              {HEADER("<f8", "(4294967296, 4294967296, 1)"), "too large"},
              {HEADER("<f8", "(99999999999999999999,)"), "expected a length"},
              {HEADER("<f4", "(-2,)"), "expected a length"},
              {HEADER("<f4", "(2.0,)"), "expected )"},
              {HEADER("<f8", "(" EIGHT_ONES EIGHT_ONES EIGHT_ONES EIGHT_ONES "1)"), "over 32"},
              {"{'descr': '<f4', 'shape': (2,)}", "no 'fortran_order'"},
              {"{'descr': '<f4', 'fortran_order': 1, 'shape': (2,)}", "True or False"},
              {"{'descr': '<f4', 'order\n': 'C'}", "unknown key 'order?'"},
              {"{'descr", "a string in quotes"},
              {"{'descr': '<f4', 'shape': (", "expected a length"},
              {"", "expected {"}};

START_TEST(a_bad_header_is_named)
{
    check_refusal(write_npy(1, faults[_i].header, BYTES("12345678")), faults[_i].message);
}
END_TEST

START_TEST(other_files_are_named)
{
    check_refusal(scratch_path("missing.npy"), "cannot read");
    check_refusal(write_bytes(BYTES("")), "empty");
    check_refusal(write_bytes(BYTES("1,2,3\n")), "not an NPY file");
    check_refusal(write_bytes(BYTES("PK\3\4....")), "NPZ");
    check_refusal(write_npy(4, HEADER("|u1", "()"), BYTES("1")), "version is 4.0");
    check_refusal(write_bytes(BYTES("\x93NUMPY\2\0\xff\xff\xff\xff{")), "cut short");
}
END_TEST

START_TEST(every_cut_is_refused_and_no_damage_crashes)
{
    char bytes[256];
    const size_t size =
        read_bytes(write_npy(2, HEADER(">i2", "(2, 2)"), BYTES("12345678")), bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++) {
        check_refusal(write_bytes(bytes, i), "");
        const char was = bytes[i];
        for (const char *c = "9',)\xff"; *c; c++) {
            bytes[i] = *c;
            palpa_shaped_array array;
            const palpa_status status = palpa_read_array(write_bytes(bytes, size), &array, NULL);
            ck_assert_int_eq(status, array.data ? PALPA_OK : PALPA_FILE_ERROR);
            palpa_free_shaped_array(&array);
        }
        bytes[i] = was;
    }
}
END_TEST

START_TEST(rows_must_have_their_width)
{
    palpa_shaped_array array;
    palpa_array rows;
    palpa_error error;
    const char *path = write_npy(1, HEADER("|u1", "(3, 2)"), BYTES("123456"));
    ck_assert_int_eq(palpa_read_rows(path, 3, &array, &rows, &error), PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, "shape is (3, 2), but must be (N, 3); transpose it");
    path = write_npy(1, HEADER("|u1", "(2, 1, 3)"), BYTES("123456"));
    ck_assert_int_eq(palpa_read_rows(path, 3, &array, &rows, &error), PALPA_OK);
    ck_assert_uint_eq(rows.count, 2);
    palpa_free_shaped_array(&array);
    path = write_npy(1, HEADER("<f8", "(0,)"), BYTES(""));
    ck_assert_int_eq(palpa_read_rows(path, 3, &array, &rows, &error), PALPA_OK);
    ck_assert_uint_eq(rows.count, 0);
    palpa_free_shaped_array(&array);
}
END_TEST

START_TEST(a_written_header_is_as_the_format_says)
{
    float values[] = {1, 2, 3};
    const char *path = scratch_path("written.npy");
    const palpa_shaped_array array = {values, PALPA_FLOAT32, 1, {3}};
    ck_assert_int_eq(palpa_write_array(path, &array, NULL), PALPA_OK);
    char bytes[256], expected[129] = "\x93NUMPY\1\0\x76";
    snprintf(expected + 10, sizeof expected - 10, "%-117s\n",
             "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }");
    ck_assert_uint_eq(read_bytes(path, bytes, sizeof bytes), 128 + sizeof values);
    ck_assert_mem_eq(bytes, expected, 128);
    ck_assert_mem_eq(bytes + 128, values, sizeof values);
}
END_TEST

START_TEST(any_shape_and_type_comes_back)
{
    uint64_t values[24], seed = 1;
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = (uint64_t)random_bits(&seed) * 0x100000001;
    const char *path = scratch_path("written.npy");
    for (size_t dimensions = 0, count = 1; dimensions <= PALPA_MAX_DIMENSIONS; dimensions++) {
        palpa_shaped_array array = {values, PALPA_FLOAT32 + dimensions % 6, dimensions, {0}};
        for (size_t i = 0; i < dimensions; i++)
            array.shape[i] = i < 3 ? i + 2 : i < 30;
        count *= dimensions ? array.shape[dimensions - 1] : 1;
        ck_assert_int_eq(palpa_write_array(path, &array, NULL), PALPA_OK);
        palpa_shaped_array back = read_array(path);
        ck_assert(back.type == array.type && back.dimensions == dimensions);
        ck_assert_mem_eq(back.shape, array.shape, sizeof array.shape);
        const bool wide = array.type == PALPA_FLOAT64 || array.type >= PALPA_INT64;
        ck_assert_mem_eq(back.data, values, count * (wide ? 8 : 4));
        palpa_free_shaped_array(&back);
    }
}
END_TEST

START_TEST(a_refused_write_keeps_the_old_file)
{
    const char *path = write_bytes(BYTES("old"));
    float value = 0;
    const palpa_shaped_array arrays[] = {{NULL, PALPA_FLOAT32, 1, {1}},
                                         {&value, 0, 1, {1}},
                                         {&value, PALPA_FLOAT32, PALPA_MAX_DIMENSIONS + 1, {1}},
                                         {&value, PALPA_FLOAT32, 2, {SIZE_MAX / 2, 4}}};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        ck_assert_int_eq(palpa_write_array(path, &arrays[i], NULL), PALPA_INVALID_ARGUMENT);
    char bytes[8];
    ck_assert_uint_eq(read_bytes(path, bytes, sizeof bytes), 3);
    const palpa_shaped_array one = {&value, PALPA_FLOAT32, 0, {0}};
    ck_assert_int_eq(palpa_write_array(scratch_path("no/folder.npy"), &one, NULL),
                     PALPA_FILE_ERROR);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "npy");
    tcase_add_loop_test(group, every_type_is_read_in_both_orders_and_all_versions, 0,
                        LENGTH(numbers));
    tcase_add_test(group, fortran_order_becomes_c_order);
    tcase_add_test(group, headers_of_other_writers_are_read);
    tcase_add_loop_test(group, a_bad_header_is_named, 0, LENGTH(faults));
    tcase_add_test(group, other_files_are_named);
    tcase_add_test(group, every_cut_is_refused_and_no_damage_crashes);
    tcase_add_test(group, rows_must_have_their_width);
    tcase_add_test(group, a_written_header_is_as_the_format_says);
    tcase_add_test(group, any_shape_and_type_comes_back);
    tcase_add_test(group, a_refused_write_keeps_the_old_file);
}
