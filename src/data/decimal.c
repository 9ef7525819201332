#include "data/decimal.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "core/c_locale.h"
#include "core/memory.h"
#include "core/names.h"

enum {
    MAX_FAST_DIGITS = 19, /* 10^19 < 2^64 */
    MAX_FAST_POWER = 27,  /* 5^27 < 2^63 */
    /* A point halfway between two doubles has at most 768 significant digits, so of any further
     * ones it matters only whether all are 0. */
    MAX_DIGITS = 800,
    MAX_DRESSED_LENGTH = 96
};

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The digits from `at` to `end`, read as one integer, times 10^power. strtod is given no decimal
 * mark, so the locale has no say. */
static double convert_slowly(const char *at, const char *end, int64_t power) {
    char text[MAX_DIGITS + 32];
    size_t length = 0;
    bool inexact = false;
    for (; at < end; at++) {
        if (!plx_is_digit(*at) || (*at == '0' && !length)) continue;
        if (length < MAX_DIGITS)
            text[length++] = *at;
        else
            inexact |= *at != '0', power++;
    }
    if (!length) return 0;
    if (inexact) text[length++] = '1', power--;
    snprintf(text + length, sizeof text - length, "e%lld", (long long)power);
    return strtod(text, NULL);
}

#ifdef __SIZEOF_INT128__
static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits * 10^power = digits * 5^power * 2^power, in integers. A quotient gets at least 62 bits,
 * and its last one records a remainder, so the only rounding is that of the cast. */
static double convert_in_integers(uint64_t digits, int power) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t fives = 1;
    for (uint64_t square = 5, n = (uint64_t)abs(power); n; n /= 2, square *= square)
        fives *= n % 2 ? square : 1;
    if (power >= 0) return (double)((wide)digits * fives) * power_of_two(power);
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    wide dividend = (wide)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / fives);
    quotient |= (wide)quotient * fives != dividend;
    return (double)(int64_t)quotient * power_of_two(power - shift);
}
#endif

static bool convert_quickly(uint64_t digits, int64_t power, double *value) {
    /* Both operands are exact, so there is one rounding (Clinger, 1990). */
    if (digits <= (uint64_t)1 << 53 && power >= -22 && power <= 22) {
        double exact = (double)(int64_t)digits;
        *value = power < 0 ? exact / powers_of_ten[-power] : exact * powers_of_ten[power];
        return true;
    }
#ifdef __SIZEOF_INT128__
    if (digits && power >= -MAX_FAST_POWER && power <= MAX_FAST_POWER) {
        *value = convert_in_integers(digits, (int)power);
        return true;
    }
#endif
    return false;
}

/* Eight characters at once, the first in the lowest byte. If all are digits, neighbours are joined
 * into pairs, fours and then all eight. */
static inline bool scan_eight(const char *at, uint64_t *sum) {
    const uint64_t each = 0x0101010101010101u;
    uint64_t lanes;
    memcpy(&lanes, at, sizeof lanes);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) lanes = __builtin_bswap64(lanes);
    lanes ^= '0' * each;
    if ((lanes | (lanes + 6 * each)) & 0xf0 * each) return false;
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00ff00ff00ff00ffu;
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000ffff0000ffffu;
    *sum = *sum * 100000000 + ((lanes * 10000 + (lanes >> 32)) & 0xffffffffu);
    return true;
}

static inline const char *scan_digits(const char *at, const char *end, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; at < end && plx_is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* Adds an exponent such as e-7 to *power, if one starts at `mark`. */
static const char *scan_exponent(const char *mark, const char *end, int64_t *power) {
    if (mark == end || (*mark != 'e' && *mark != 'E')) return mark;
    const char *at = mark + 1;
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (at == end || !plx_is_digit(*at)) return mark;
    int64_t exponent = 0;
    for (; at < end && plx_is_digit(*at); at++)
        if (exponent < INT64_MAX / 100) exponent = exponent * 10 + (*at - '0');
    *power += negative ? -exponent : exponent;
    return at;
}

static size_t count_significant(const char *at, const char *end, size_t n_digits) {
    for (; at < end && (*at == '0' || !plx_is_digit(*at)); at++) n_digits -= *at == '0';
    return n_digits;
}

/* The number times 10^power. */
static const char *scan(const char *at, const char *end, char point, int64_t power, double *value) {
    if (at == end) return NULL;
    bool negative = *at == '-';
    const char *first = at + (negative | (*at == '+'));
    uint64_t digits = 0;
    at = scan_digits(first, end, &digits);
    size_t n_digits = (size_t)(at - first);
    if (at < end && *at == point) {
        const char *fraction = at + 1;
        for (at = fraction; end - at >= 8 && scan_eight(at, &digits);) at += 8;
        at = scan_digits(at, end, &digits);
        n_digits += (size_t)(at - fraction);
        power -= at - fraction;
    }
    if (!n_digits) return NULL;
    const char *stop = scan_exponent(at, end, &power);
    if (n_digits > MAX_FAST_DIGITS) n_digits = count_significant(first, at, n_digits);
    double size;
    if (n_digits > MAX_FAST_DIGITS || !convert_quickly(digits, power, &size))
        size = convert_slowly(first, at, power);
    *value = size * (1 - 2 * negative); /* no branch: signs are unpredictable */
    return stop;
}

const char *plx_decimal_scan(const char *text, const char *end, char point, double *value) {
    return scan(text, end, point, 0, value);
}

/* Steps over the first of the choices that is found at *at. */
static bool take(const char **at, const char *const *choices) {
    for (; *choices; choices++)
        if (**at == **choices && strncmp(*at, *choices, strlen(*choices)) == 0) {
            *at += strlen(*choices);
            return true;
        }
    return false;
}

static const char *const minus_signs[] = {"-", u8"\u2212", NULL};
static const char *const spaces[] = {" ", u8"\u00a0", u8"\u202f", u8"\u2009", NULL};

static size_t count_digits(const char *at) { return strspn(at, "0123456789"); }

/* The length of any of Unicode's currency signs, with up to three capitals before it as in R$. */
static size_t measure_sign(const char *at) {
    size_t n_capitals = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    utf8proc_int32_t sign;
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)at + n_capitals, -1, &sign);
    bool is_sign = n_capitals <= 3 && length > 0 && utf8proc_category(sign) == UTF8PROC_CATEGORY_SC;
    return is_sign ? n_capitals + (size_t)length : 0;
}

/* Steps over a currency. Most names need a space before the amount, as PHP5 and R2 are none. */
static bool take_currency(const char **at, bool leads) {
    static const char *const joined[] = {"USD", "EUR", "GBP", "JPY", "INR", "CHF", "Rs.",
                                         "Rs",  "Rp.", "Rp",  "kr.", "kr",  NULL};
    static const char *const apart[] = {"AED",
                                        "ARS",
                                        "AUD",
                                        "BDT",
                                        "BGN",
                                        "BRL",
                                        "CAD",
                                        "CLP",
                                        "CNY",
                                        "COP",
                                        "CZK",
                                        "DKK",
                                        "EGP",
                                        "HKD",
                                        "HUF",
                                        "IDR",
                                        "ILS",
                                        "ISK",
                                        "KES",
                                        "KRW",
                                        "LKR",
                                        "MXN",
                                        "MYR",
                                        "NGN",
                                        "NOK",
                                        "NZD",
                                        "PEN",
                                        "PHP",
                                        "PKR",
                                        "PLN",
                                        "RMB",
                                        "RON",
                                        "RUB",
                                        "SAR",
                                        "SEK",
                                        "SGD",
                                        "THB",
                                        "TRY",
                                        "TWD",
                                        "UAH",
                                        "VND",
                                        "ZAR",
                                        "Kr.",
                                        "Kr",
                                        "Fr.",
                                        "Ft",
                                        "lei",
                                        "RM",
                                        "TL",
                                        "S/.",
                                        "S/",
                                        "R",
                                        u8"z\u0142",
                                        u8"K\u010d",
                                        u8"\u043b\u0432.",
                                        u8"\u043b\u0432",
                                        u8"\u0440\u0443\u0431.",
                                        u8"\u0440\u0443\u0431",
                                        u8"\u0433\u0440\u043d",
                                        u8"\u5186",
                                        u8"\u5143",
                                        u8"\uc6d0",
                                        NULL};
    if (**at == '-' || **at == ':' || **at == '/') return false; /* each date comes this way */
    size_t length = measure_sign(*at);
    *at += length;
    if (length || take(at, joined)) return true;
    const char *next = *at;
    if (!take(&next, apart) || (leads ? !take(&next, spaces) : next - *at == 1)) return false;
    *at = next;
    return true;
}

/* Copies the digits before the decimal mark, without the marks between their groups. Those have
 * three digits; in India, all but the last have two. */
static const char *copy_whole_part(const char *at, char point, char *plain) {
    const char *const group_marks[] = {point == '.' ? "," : ".", "'", u8"\u2019", NULL};
    size_t n = count_digits(at);
    bool may_be_grouped = n >= 1 && n <= 3 && *at != '0';
    strncat(plain, at, n);
    at += n;
    const char *last = at;
    while (may_be_grouped && n <= 2 && point == '.' && *last == ',' && count_digits(last + 1) == 2)
        last += 3;
    if (last > at && *last == ',' && count_digits(last + 1) == 3) {
        for (; at < last; at += 3) strncat(plain, at + 1, 2);
        strncat(plain, last + 1, 3);
        return last + 4;
    }
    for (const char *next = at;
         may_be_grouped && (take(&next, group_marks) || take(&next, spaces)) &&
         count_digits(next) == 3;
         at = next += 3)
        strncat(plain, next, 3);
    return at;
}

static bool parse_dressed(const char *at, char point, double *value) {
    char plain[MAX_DRESSED_LENGTH + 2] = "";
    bool negative = take(&at, minus_signs);
    at += !negative && *at == '+';
    if (plx_same_name(at, "inf") || plx_same_name(at, "infinity")) {
        *value = negative ? -INFINITY : INFINITY;
        return true;
    }
    if (!strpbrk(at, "0123456789")) return false;
    bool has_currency = !plx_is_digit(*at) && take_currency(&at, true);
    if (has_currency) take(&at, spaces), negative = negative || take(&at, minus_signs);
    if (!plx_is_digit(*at) && *at != point) return false;
    plain[0] = negative ? '-' : '+';
    at = copy_whole_part(at, point, plain);
    size_t length = strlen(plain) + strlen(at);
    strncat(plain, at, sizeof plain - 1 - strlen(plain));
    bool is_percent = plain[length - 1] == '%';
    const char *rest = scan(plain, plain + length, point, is_percent ? -2 : 0, value);
    if (!rest) return false;
    take(&rest, spaces);
    if (is_percent) return !has_currency && strcmp(rest, "%") == 0;
    if (*rest && !plx_is_digit(*rest)) take_currency(&rest, false);
    return !*rest;
}

/* Accounts write -5 as (5) or 5-. This takes the sign off. */
static bool take_debit(char **text, size_t length) {
    char first = **text, *last = *text + length - 1;
    if (length < 2 || !(first == '(' ? *last == ')' : *last == '-')) return false;
    *last = '\0', *text += first == '(';
    return true;
}

bool plx_decimal_parse(const char *text, size_t length, char point, double *value) {
    if (!length) return false;
    if (scan(text, text + length, point, 0, value) == text + length) return true;
    char copy[MAX_DRESSED_LENGTH + 1];
    if (length > MAX_DRESSED_LENGTH) return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *rest = copy;
    if (!take_debit(&rest, length)) return parse_dressed(copy, point, value);
    if (!parse_dressed(rest, point, value) || signbit(*value)) return false;
    *value = -*value;
    return true;
}

bool plx_decimal_parse_word(const char *word, double *value) {
    return plx_decimal_parse(word, strlen(word), '.', value) ||
           plx_decimal_parse(word, strlen(word), ',', value);
}

plx_decimal plx_decimal_format(double value) {
    plx_decimal decimal;
    plx_c_locale scope = plx_c_locale_enter();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(decimal.text, sizeof decimal.text, "%.*g", digits, value);
        if (strtod(decimal.text, NULL) == value) break;
    }
    plx_c_locale_leave(scope);
    return decimal;
}

plx_decimal plx_decimal_label(const char *word, char point, double value) {
    plx_decimal label;
    size_t length = strlen(word);
    if (length >= sizeof label.text ||
        scan(word, word + length, point, 0, &(double){0}) != word + length)
        return plx_decimal_format(value);
    for (size_t i = 0; i <= length; i++) label.text[i] = (char)(word[i] == point ? '.' : word[i]);
    return label;
}
