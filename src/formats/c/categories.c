/* The look-up of categories as C. It follows data/fields.c, without needing a Unicode library: the
 * few letters that can take part in this model's words are written out. */
#include <utf8proc.h>

#include "data/decimal.h"
#include "formats/c/source.h"

enum { N_LETTERS = 0x30000 }; /* none beyond has a case or a decomposition */

/* Categories that are all different numbers are given as numbers, as a table holds them. They are
 * sorted by value, so equal ones are neighbours. */
bool plx_c_takes_text(const plx_field *field) {
    double last = NAN;
    for (size_t i = 0; i < field->n_categories; i++) {
        double value;
        if (!plx_decimal_parse_word(field->categories[i], &value) || value == last ||
            fabs(value) >= 0x1p53)
            return true;
        last = value;
    }
    return false;
}

/* Marks the text's letters as used; or, with `only_asks`, tells whether all are. */
static bool use_letters(const char *text, unsigned char *used, bool only_asks) {
    utf8proc_int32_t letter;
    for (utf8proc_ssize_t n;
         *text && (n = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letter)) > 0;
         text += n) {
        if (letter >= N_LETTERS) continue;
        if (only_asks && !(used[letter / 8] >> letter % 8 & 1)) return false;
        used[letter / 8] |= (unsigned char)(1 << letter % 8);
    }
    return true;
}

static void write_forms(FILE *out, const char *text, const char *blank) {
    fputc('{', out);
    plx_c_write_string(out, text);
    for (plx_text_form form = PLX_DECOMPOSED; form <= PLX_FOLDED; form++) {
        plx_text_buffer buffer;
        const char *normal = plx_normalize(text, form, &buffer);
        fputs(", ", out);
        plx_c_write_string(out, *normal ? normal : blank);
    }
    fputc('}', out);
}

static void write_letters(FILE *out, unsigned char *used) {
    fputs("/* A letter or a word: as it is, decomposed, and without case. */\n"
          "static const char *const plx_letters[][3] = {\n",
          out);
    for (utf8proc_int32_t letter = 128; letter < N_LETTERS; letter++) {
        char text[5] = "";
        plx_text_buffer buffer;
        utf8proc_encode_char(letter, (utf8proc_uint8_t *)text);
        const char *folded = plx_normalize(text, PLX_FOLDED, &buffer);
        if (strcmp(folded, text) == 0 || !use_letters(folded, used, true)) continue;
        fputs("    ", out);
        write_forms(out, text, " ");
        fputs(",\n", out);
    }
    fputs("    {0, 0, 0}};\n", out);
}

static void write_category(FILE *out, const plx_field *field, size_t place) {
    const char *word = field->categories[place];
    double value = 0;
    int truth = plx_truth_of(word);
    bool is_number = plx_decimal_parse_word(word, &value) && isfinite(value);
    bool is_boolean = field->n_categories == 2 && plx_truth_of(field->categories[0]) >= 0 &&
                      plx_truth_of(field->categories[1]) >= 0 &&
                      (plx_truth_of(field->categories[0]) + plx_truth_of(field->categories[1])) % 2;
    fputs("    {", out);
    write_forms(out, word, "");
    fprintf(out, ", %d, %d, %s},\n", is_boolean ? truth % 2 : -1, is_number,
            plx_c_double(is_number ? value : 0).text);
}

static void write_words(FILE *out, const char *name, const char *const *words, size_t count,
                        const plx_notation *more) {
    plx_c_list list = plx_c_list_open(out, "static const char *const %s[]", name);
    for (size_t i = 0; i < count; i++) plx_c_write_string(plx_c_item(&list), words[i]);
    for (size_t i = 0; more && i < more->n_marks; i++)
        plx_c_write_string(plx_c_item(&list), more->marks[i]);
    fputc('0', plx_c_item(&list));
    plx_c_list_close(&list);
}

static const char find_number[] =
    "\n/* A category's place, or -1 if it is unseen, or -2 if the cell is missing. */\n"
    "static long plx_find_number(const struct plx_word *words, long count, double number) {\n"
    "    long found = -1, n_found = 0;\n"
    "    if (plx_is_missing(number)) return -2;\n"
    "    for (long i = 0; i < count; i++)\n"
    "        if (words[i].is_number ? words[i].number == number\n"
    "                               : words[i].truth >= 0 && words[i].truth == number)\n"
    "            found = i, n_found++;\n"
    "    return n_found == 1 ? found : -1;\n"
    "}\n";

static const char find_text[] =
    "\n/* Whether the text spells the key: exactly, decomposed or without case, by `form`. */\n"
    "static int plx_spells(const char *text, const char *key, int form) {\n"
    "    const char *start = key;\n"
    "    while (*text) {\n"
    "        char one[2] = {0, 0};\n"
    "        const char *piece = one;\n"
    "        long n = 0;\n"
    "        one[0] = (char)(form == 2 && *text >= 'A' && *text <= 'Z' ? *text + 32 : *text);\n"
    "        for (long i = 0; form && (*text & 128) && piece == one && plx_letters[i][0]; i++) {\n"
    "            for (n = 0; plx_letters[i][0][n] && plx_letters[i][0][n] == text[n];) n++;\n"
    "            if (!plx_letters[i][0][n]) piece = plx_letters[i][form];\n"
    "        }\n"
    "        text += piece == one ? 1 : n;\n"
    "        if (form && (*piece == ' ' || *piece == '\\t') && (key == start || !*key)) continue;\n"
    "        while (*piece)\n"
    "            if (*piece++ != *key++) return 0;\n"
    "    }\n"
    "    return !*key;\n"
    "}\n\n"
    "static long plx_place(const char *text, const char *const *words, int form) {\n"
    "    for (long i = 0; words[i]; i++)\n"
    "        if (plx_spells(text, words[i], form)) return i;\n"
    "    return -1;\n"
    "}\n\n"
    "/* Digits, with a sign and a point. */\n"
    "static int plx_number_of(const char *text, double *number) {\n"
    "    double digits = 0.0, divisor = *text == '-' ? -1.0 : 1.0;\n"
    "    int n_digits = 0, n_points = 0;\n"
    "    for (text += *text == '-'; (*text >= '0' && *text <= '9') || *text == '.'; text++) {\n"
    "        n_points += *text == '.';\n"
    "        if (*text == '.') continue;\n"
    "        digits = 10.0 * digits + (*text - '0');\n"
    "        divisor *= n_points ? 10.0 : 1.0;\n"
    "        n_digits++;\n"
    "    }\n"
    "    *number = digits / divisor;\n"
    "    return !*text && n_digits && n_digits < 16 && n_points < 2;\n"
    "}\n\n"
    "static long plx_find_text(const struct plx_word *words, long count, const char *text) {\n"
    "    double number;\n"
    "    if (!text) return -2;\n"
    "    for (int form = 0; form < 3; form++) {\n"
    "        long found = -1, n_found = 0;\n"
    "        if (form == 2 && plx_place(text, plx_missing, 1) >= 0) return -2;\n"
    "        for (long i = 0; i < count; i++)\n"
    "            if (plx_spells(text, words[i].forms[form], form)) found = i, n_found++;\n"
    "        if (n_found == 1) return found;\n"
    "    }\n"
    "    long truth = words->truth >= 0 ? plx_place(text, plx_truths, 2) : -1;\n"
    "    if (truth >= 0) return words->truth == truth % 2 ? 0 : 1;\n"
    "    if (plx_place(text, plx_number_marks, 1) >= 0) return -2;\n"
    "    return plx_number_of(text, &number) ? plx_find_number(words, count, number) : -1;\n"
    "}\n";

void plx_c_write_categories(FILE *out, const plx_pipeline *pipeline) {
    static const char *const marks[] = {"", PLX_MISSING_MARKS}, *const truths[] = {PLX_TRUTH_WORDS};
    static const char *const number_marks[] = {PLX_NUMBER_MARKS, PLX_DASHES};
    unsigned char used[N_LETTERS / 8] = {0};
    bool has_text = false;
    fputs("static const struct plx_word {\n    const char *forms[3];\n    int truth, is_number;\n"
          "    double number;\n} plx_words[] = {\n",
          out);
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        has_text |= plx_c_takes_text(f);
        for (size_t i = 0; i < f->n_categories; i++) {
            plx_text_buffer buffer;
            use_letters(plx_normalize(f->categories[i], PLX_FOLDED, &buffer), used, false);
            write_category(out, f, i);
        }
    }
    fputs("};\n", out);
    fputs(find_number, out);
    if (!has_text) return;
    write_letters(out, used);
    write_words(out, "plx_missing", marks, PLX_COUNT_OF(marks), &pipeline->notation);
    write_words(out, "plx_number_marks", number_marks, PLX_COUNT_OF(number_marks), NULL);
    write_words(out, "plx_truths", truths, PLX_COUNT_OF(truths), NULL);
    fputs(find_text, out);
}

void plx_c_list_categories(FILE *out, const plx_field *field, bool by_unit) {
    for (size_t i = 0; i < field->n_categories; i++) {
        fprintf(out, " *     %4zu for ", by_unit ? plx_unit_of_category(field, i) : i);
        plx_c_write_string(out, field->categories[i]);
        fputc('\n', out);
    }
}
