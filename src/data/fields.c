#include "data/fields.h"

#include "data/decimal.h"
#include "data/text.h"

/* A spelling, or else a number, and the value that it reads as. */
typedef struct category_key {
    const char *text;
    double number, value;
} category_key;

typedef struct key_list {
    category_key *keys; /* sorted */
    size_t count;
} key_list;

typedef struct plx_category_index {
    key_list exact, folded, numbers;
    double truths[2]; /* PLX_UNSEEN unless the categories are one false and one true */
    double missing;
} plx_category_index;

static int by_key(const void *a, const void *b) {
    const category_key *x = a, *y = b;
    return x->text ? strcmp(x->text, y->text) : (x->number > y->number) - (x->number < y->number);
}

static void sort_keys(key_list *list) {
    category_key *keys = list->keys;
    qsort(keys, list->count, sizeof *keys, by_key);
    for (size_t i = 1; i < list->count; i++)
        if (by_key(&keys[i - 1], &keys[i]) == 0) keys[i - 1].value = keys[i].value = PLX_AMBIGUOUS;
}

static double look_up(const key_list *list, const char *text, double number) {
    category_key wanted = {.text = text, .number = number};
    const category_key *found = bsearch(&wanted, list->keys, list->count, sizeof wanted, by_key);
    return found ? found->value : PLX_UNSEEN;
}

static void index_truths(const plx_field *field, plx_category_index *index) {
    index->truths[0] = index->truths[1] = PLX_UNSEEN;
    if (field->n_categories != 2) return;
    int first = plx_truth_of(field->categories[0]), second = plx_truth_of(field->categories[1]);
    if (first < 0 || second < 0 || first % 2 == second % 2) return;
    index->truths[first % 2] = 0;
    index->truths[second % 2] = 1;
}

void plx_field_index(plx_field *field, plx_arena *arena) {
    size_t count = field->n_categories;
    if (!field->categories) return;
    plx_category_index *index = plx_arena_alloc(arena, 1, sizeof *index);
    category_key *keys = plx_arena_alloc(arena, count, 3 * sizeof *keys);
    if (!index || !keys) return;
    *index = (plx_category_index){
        .exact = {keys, count}, .folded = {keys + count, count}, .numbers = {keys + 2 * count, 0}};
    for (size_t i = 0; i < count; i++) {
        plx_text_buffer buffer;
        const char *word = field->categories[i];
        const char *folded = plx_normalize(word, PLX_FOLDED, &buffer);
        folded = strcmp(folded, word) == 0 ? word : plx_copy_text(arena, folded);
        if (!folded) return;
        index->exact.keys[i] = (category_key){.text = word, .value = (double)i};
        index->folded.keys[i] = (category_key){.text = folded, .value = (double)i};
        category_key number = {.value = (double)i};
        if (plx_decimal_parse_word(word, &number.number))
            index->numbers.keys[index->numbers.count++] = number;
    }
    sort_keys(&index->exact);
    sort_keys(&index->folded);
    sort_keys(&index->numbers);
    index_truths(field, index);
    index->missing =
        field->missing_category ? look_up(&index->exact, field->missing_category, 0) : NAN;
    field->index = index;
}

double plx_category_of_number(const plx_field *field, double number) {
    const plx_category_index *index = field->index;
    if (isnan(number)) return index->missing;
    double value = look_up(&index->numbers, NULL, number);
    return value == PLX_UNSEEN && (number == 0 || number == 1) ? index->truths[number == 1] : value;
}

static double category_of_text(const plx_notation *notation, const plx_field *field,
                               const char *text, char point) {
    const plx_category_index *index = field->index;
    plx_text_buffer buffers[2];
    double value = look_up(&index->exact, text, 0), number;
    if (value >= 0) return value;
    const char *word = plx_normalize(text, PLX_COMPOSED, &buffers[0]);
    size_t length = strlen(word);
    if ((value = look_up(&index->exact, word, 0)) >= 0) return value;
    plx_mark_kind mark = plx_mark_of(notation, word, length);
    if (mark == PLX_MARK_ANYWHERE) return index->missing;
    if ((value = look_up(&index->folded, plx_normalize(word, PLX_FOLDED, &buffers[1]), 0)) >= 0)
        return value;
    int truth = plx_truth_of(word);
    if (truth >= 0 && index->truths[truth % 2] >= 0) return index->truths[truth % 2];
    if (mark) return index->missing;
    if (!plx_number_of_word(word, point, &number) && !plx_decimal_parse_word(word, &number))
        return PLX_UNSEEN;
    if (plx_is_code(word, length, number) && number >= 0x1p53) return PLX_UNSEEN;
    value = plx_read_number(notation, field, number);
    if (value == PLX_AMBIGUOUS)
        value = look_up(&index->exact, plx_decimal_label(word, point, number).text, 0);
    return value;
}

bool plx_read_text(const plx_notation *notation, const plx_field *field, const char *text,
                   char point, double *value) {
    if (field->categories) {
        *value = category_of_text(notation, field, text ? text : "", point);
        return true;
    }
    plx_text_buffer buffer;
    const char *word = plx_normalize(text ? text : "", PLX_COMPOSED, &buffer);
    size_t length = strlen(word);
    *value = NAN;
    if (plx_mark_of(notation, word, length)) return true;
    if (plx_number_of_word(word, point, value)) {
        *value = plx_read_number(notation, field, *value);
        return true;
    }
    int truth = plx_truth_of(word);
    *value = truth % 2;
    return truth >= 0 && field->min >= 0 && field->max <= 1;
}

double plx_rank_of(const plx_field *field, double value) {
    const plx_knot *knot = field->knots;
    if (!field->n_knots) return 0;
    for (size_t left = field->n_knots; left > 1; left -= left / 2)
        knot += knot[left / 2].value <= value ? left / 2 : 0;
    if (value <= knot->value || knot == field->knots + field->n_knots - 1) return knot->rank;
    return knot->rank +
           (knot[1].rank - knot->rank) * (value - knot->value) / (knot[1].value - knot->value);
}

void plx_encode_squashed(const plx_field *field, double value, float *units) {
    if (field->cycles) plx_encode_cycles(field->cycles, value, units + 1 + field->has_rank);
    if (isnan(value)) value = field->fill;
    double z =
        field->scale == 0 ? 0 : fmin(fmax((value - field->center) * field->scale, -1e9), 1e9);
    units[0] = (float)(z / sqrt(1 + z * z / 9));
    if (field->has_rank) units[1] = (float)plx_rank_of(field, value);
}

/* The product is in float where that can hold it, as a firmware or a vector would compute it. */
float plx_encode_integer(const plx_field *field, double value) {
    if (isnan(value)) return -0x1p31f;
    if (field->categories)
        return value < 0 ? -1 : (float)plx_unit_of_category(field, (size_t)value);
    double x = value - field->center;
    float scale = (float)field->scale;
    x = field->is_date    ? floor(x / rint(1 / field->scale))
        : isnormal(scale) ? (float)x * scale
                          : x * field->scale;
    x = x > 0x1p24 ? 0x1p24 : x > -0x1p24 ? x : -0x1p24;
    return (float)lrint(x);
}

plx_unit_name plx_name_unit(const plx_field *field, size_t within) {
    if (field->is_integer) return (plx_unit_name){"", ""};
    if (field->flags_missing && within + 1 == field->width)
        return (plx_unit_name){" is missing", ""};
    if (field->cycles && within > field->has_rank)
        return (plx_unit_name){plx_name_cycle_unit(field->cycles, within - 1 - field->has_rank),
                               ""};
    if (!field->categories) return (plx_unit_name){within ? ", rank" : "", ""};
    if (!field->units) return (plx_unit_name){" = ", field->categories[within]};
    plx_unit_name name = {" is rare", ""};
    for (size_t i = 0, count = 0; i < field->n_categories; i++) {
        if (field->units[i] != within) continue;
        if (count++) return (plx_unit_name){" is rare", ""};
        name = (plx_unit_name){" = ", field->categories[i]};
    }
    return name;
}
