/* From a table's rows to sequences in time order, with a place for each missing date. */
#include "models/series/ordering.h"

#include <math.h>

#include "core/error.h"
#include "data/dates.h"
#include "data/decimal.h"
#include "plexa/model.h"

typedef struct keyed_row {
    double key, time; /* its sequence; and for a row without a date, the UTC of its neighbour */
    int64_t tie;      /* the row, negated if the newest come first */
} keyed_row;

/* A table's rows, sorted. */
typedef struct ordering {
    const plx_data *data;
    size_t column; /* that tells sequences apart, or PLX_NO_COLUMN */
    keyed_row *keyed;
    double *times, *offsets; /* by row; NULL without dates */
    bool has_offsets;
    size_t n_rising, n_falling; /* steps from row to row within a sequence, as they came */
    size_t n_repeats, repeat;   /* the second of the first two rows for one time, in `keyed` */
    plx_arena arena;
} ordering;

static uint32_t row_of(const keyed_row *keyed) { return (uint32_t)llabs(keyed->tie); }

static int by_time(const void *left, const void *right) {
    const keyed_row *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->tie > b->tie) - (a->tie < b->tie);
}

static bool starts_sequence(const ordering *self, size_t i) {
    return !i || self->keyed[i].key != self->keyed[i - 1].key;
}

static double offset_of(const ordering *self, size_t row) {
    return isnan(self->offsets[row]) ? 0 : self->offsets[row];
}

static double utc_of(const ordering *self, size_t row) {
    return self->times[row] - offset_of(self, row);
}

/* Where the clocks change, hours count as they pass, but days as the calendar has them. */
static double span_between(const ordering *self, const plx_calendar *calendar, size_t from,
                           size_t to) {
    double span = plx_calendar_span(calendar, self->times[from], self->times[to]);
    bool is_short = utc_of(self, to) - utc_of(self, from) < 0.6 * PLX_DAY;
    return is_short ? span - (offset_of(self, to) - offset_of(self, from)) : span;
}

static bool is_empty_row(const plx_data *data, size_t row) {
    for (size_t c = 0; c < data->n_columns; c++)
        if (!isnan(plx_table_cell(data, row, c))) return false;
    return true;
}

/* An empty row is a gap in the sequence of the row above it. */
static plx_status group_rows(ordering *self, plx_error *err) {
    const plx_data *data = self->data;
    keyed_row *keyed = self->keyed = plx_arena_alloc(&self->arena, data->n_rows, sizeof *keyed);
    if (!keyed) return plx_fail_memory(err);
    for (size_t row = 0; row < data->n_rows; row++) {
        keyed[row] = (keyed_row){.tie = (int64_t)row};
        if (self->column == PLX_NO_COLUMN) continue;
        if (!isnan(keyed[row].key = plx_table_cell(data, row, self->column))) continue;
        if (!row || !is_empty_row(data, row))
            return plx_fail(err, PLX_ERR_DATA, "%s: found nothing, expected the row's sequence",
                            plx_table_place(data, row, self->column).text);
        keyed[row].key = keyed[row - 1].key;
    }
    size_t n_sorted = 1;
    while (n_sorted < data->n_rows && keyed[n_sorted - 1].key <= keyed[n_sorted].key) n_sorted++;
    if (n_sorted < data->n_rows) qsort(keyed, data->n_rows, sizeof *keyed, by_time);
    return PLX_OK;
}

/* Rows of one time keep their order, or lose it together with the table that is newest first. */
static plx_status sort_by_time(ordering *self, const plx_calendar *calendar, plx_error *err) {
    size_t n_rows = self->data->n_rows;
    if (!(self->times = plx_arena_alloc(&self->arena, n_rows, 2 * sizeof *self->times)))
        return plx_fail_memory(err);
    self->offsets = self->times + n_rows;
    PLX_TRY(plx_calendar_times(calendar, self->data, self->times, self->offsets, err));
    double last = NAN;
    for (size_t i = 0; i < n_rows; i++) {
        double time = utc_of(self, row_of(&self->keyed[i]));
        self->has_offsets |= !isnan(self->offsets[i]);
        if (starts_sequence(self, i)) last = NAN;
        self->n_rising += time > last;
        self->n_falling += time < last;
        self->keyed[i].time = last = isnan(time) ? last : time;
    }
    bool is_reversed = self->n_falling > self->n_rising;
    for (keyed_row *row = self->keyed; row < self->keyed + n_rows; row++) {
        if (is_reversed) row->tie = -row->tie;
        if (isnan(row->time)) row->time = is_reversed ? INFINITY : -INFINITY;
    }
    if (self->n_falling) qsort(self->keyed, n_rows, sizeof *self->keyed, by_time);
    for (size_t i = 1; i < n_rows; i++)
        if (!starts_sequence(self, i) &&
            utc_of(self, row_of(&self->keyed[i])) == utc_of(self, row_of(&self->keyed[i - 1])) &&
            !self->n_repeats++)
            self->repeat = i;
    return PLX_OK;
}

static bool was_unordered(const ordering *self) { return self->n_rising && self->n_falling; }

static plx_status order_rows(ordering *self, const plx_calendar *calendar, plx_error *err) {
    PLX_TRY(group_rows(self, err));
    if (plx_column_named(self->data, calendar->date) == PLX_NO_COLUMN) return PLX_OK;
    return sort_by_time(self, calendar, err);
}

static plx_status refuse_repeat(const ordering *self, const plx_calendar *calendar,
                                plx_error *err) {
    const plx_part *part = &self->data->parts[PLX_MAIN_PART];
    size_t a = row_of(&self->keyed[self->repeat - 1]), b = row_of(&self->keyed[self->repeat]);
    size_t first = plx_min(a, b), second = plx_max(a, b);
    return plx_fail(err, PLX_ERR_DATA, "%s: %s %zu and %zu are both for %s%s%.60s%s; %s",
                    part->path, part->lines ? "lines" : "rows",
                    part->lines ? part->lines[first] : first + 1,
                    part->lines ? part->lines[second] : second + 1,
                    plx_calendar_spell(calendar, self->times[a], self->offsets[a]).text,
                    self->column == PLX_NO_COLUMN ? "" : " in \"",
                    self->column == PLX_NO_COLUMN
                        ? ""
                        : plx_cell_name(self->data, a, self->column, &(plx_decimal){0}),
                    self->column == PLX_NO_COLUMN ? "" : "\"",
                    self->column == PLX_NO_COLUMN
                        ? "keep one, or name the column that tells series apart in --sequence"
                        : "keep one, or add them up");
}

/* Several series, one after another, would be shuffled into each other. */
static plx_status check_repeats(const ordering *self, const plx_ordering_rules *rules,
                                plx_error *err) {
    const char *date = rules->calendar.date;
    if (self->n_repeats && rules->needs_single_times)
        return refuse_repeat(self, &rules->calendar, err);
    if (!was_unordered(self) || 10 * self->n_repeats <= self->data->n_rows) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_DATA,
        "%s: the rows are not in the order of \"%.*s\", and %zu repeat a date; name the "
        "column that tells the series apart in --sequence, or train with --ignore for "
        "the dates",
        self->data->parts[PLX_MAIN_PART].path, PLX_QUOTED(date), self->n_repeats);
}

/* NaN at the start of a sequence, or beside a row without a date. */
static double span_before(const ordering *self, const plx_calendar *calendar, size_t i) {
    if (starts_sequence(self, i)) return NAN;
    return span_between(self, calendar, row_of(&self->keyed[i - 1]), row_of(&self->keyed[i]));
}

/* A model of days would take hours for days, and weeks for days with six gaps in seven. */
static plx_status check_step(const ordering *self, const plx_calendar *calendar, plx_error *err) {
    enum { MIN_SPANS = 5 };
    size_t n_spans = 0, n_short = 0, n_halves = 0;
    double min = INFINITY, max = 0;
    for (size_t i = 1; self->times && calendar->step > 0 && i < self->data->n_rows; i++) {
        double steps = span_before(self, calendar, i) / calendar->step;
        if (isnan(steps)) continue;
        n_spans++;
        n_short += steps < 0.75;
        n_halves += steps < 0.55;
        min = fmin(min, steps);
        max = fmax(max, steps);
    }
    bool is_finer = 2 * n_short > n_spans || 5 * n_halves > n_spans,
         is_coarser = min > 1.5 && max < 1.2 * min;
    if (n_spans < MIN_SPANS || !(is_finer || is_coarser)) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_DATA,
        "%s: the model's rows are %s apart, but these are %s; give rows in its steps, or "
        "train a model for these",
        self->data->parts[PLX_MAIN_PART].path, plx_calendar_spell_step(calendar).text,
        is_finer ? "closer" : "all further apart");
}

/* Lists the places if all->rows is there, and counts them. */
static size_t lay_out(plx_sequences *all, const ordering *self, const plx_ordering_rules *rules) {
    const plx_calendar *calendar = &rules->calendar;
    size_t place = 0, start = 0, n_undated = 0;
    uint32_t last = PLX_NO_ROW; /* that has a date */
    all->count = 0;
    for (size_t i = 0; i < self->data->n_rows; i++) {
        uint32_t row = row_of(&self->keyed[i]);
        bool is_dated = self->times && calendar->step > 0 && !isnan(self->times[row]);
        if (starts_sequence(self, i)) {
            if (all->rows) all->starts[all->count] = (uint32_t)place;
            all->count++;
            start = place;
            last = PLX_NO_ROW;
        }
        double steps = is_dated && last != PLX_NO_ROW
                           ? span_between(self, calendar, last, row) / calendar->step
                           : 0;
        size_t gap = (size_t)fmin(fmax(round(steps) - 1 - (double)n_undated, 0), 1e15);
        if (gap > rules->longest_gap)
            gap = rules->longest_gap + (gap - rules->longest_gap) % plx_max(rules->season, 1);
        for (size_t k = place; all->rows && k <= place + gap; k++) {
            all->rows[k] = k < place + gap ? PLX_NO_ROW : row;
            if (!all->times || !self->times) continue;
            all->times[k] = k < place + gap ? NAN : self->times[row];
            if (all->offsets)
                all->offsets[k] =
                    isnan(all->times[k]) && k > start ? all->offsets[k - 1] : self->offsets[row];
            if (isnan(all->times[k]) && k > start)
                all->times[k] = plx_calendar_next(calendar, all->times + start, k - start);
        }
        place += gap + 1;
        all->longest = plx_max(all->longest, place - start);
        n_undated = is_dated ? 0 : n_undated + 1;
        last = is_dated ? row : last;
    }
    return place;
}

static plx_status find_places(plx_sequences *all, ordering *self, const plx_ordering_rules *rules,
                              plx_arena *arena, plx_error *err) {
    PLX_TRY(order_rows(self, &rules->calendar, err));
    PLX_TRY(check_repeats(self, rules, err));
    if (rules->needs_single_times) PLX_TRY(check_step(self, &rules->calendar, err));
    all->n_places = lay_out(all, self, rules);
    if (all->n_places > PLX_MAX_ROWS)
        return plx_fail(err, PLX_ERR_LIMIT, "%s: with its missing dates it has over %u rows",
                        self->data->parts[PLX_MAIN_PART].path, PLX_MAX_ROWS);
    all->rows = plx_arena_alloc(arena, all->n_places, sizeof *all->rows);
    all->starts = plx_arena_alloc(arena, all->count + 1, sizeof *all->starts);
    if (self->times) all->times = plx_arena_alloc(arena, all->n_places, sizeof *all->times);
    if (self->has_offsets) all->offsets = plx_arena_alloc(arena, all->n_places, sizeof(double));
    if (arena->failed) return plx_fail_memory(err);
    lay_out(all, self, rules);
    all->starts[all->count] = (uint32_t)all->n_places;
    all->was_sorted = self->n_falling > 0;
    return PLX_OK;
}

plx_status plx_sequences_find(plx_sequences *all, const plx_data *data,
                              const plx_ordering_rules *rules, plx_arena *arena, plx_error *err) {
    ordering self = {.data = data, .column = plx_column_named(data, rules->sequence)};
    *all = (plx_sequences){.column = self.column};
    plx_status status = find_places(all, &self, rules, arena, err);
    plx_arena_free(&self.arena);
    return status;
}

static plx_status measure_steps(plx_calendar *calendar, ordering *self, plx_error *err) {
    size_t count = 0;
    double *times = plx_arena_alloc(&self->arena, self->data->n_rows, 2 * sizeof *times);
    if (!times) return plx_fail_memory(err);
    for (size_t i = 0; i < self->data->n_rows; i++) {
        if (starts_sequence(self, i)) times[count++] = NAN;
        times[count++] = self->times[row_of(&self->keyed[i])];
    }
    if (!calendar->is_plain) plx_calendar_find_closed_days(calendar, times, count);
    double *spans = times;
    count = 0;
    for (size_t i = 0; i < self->data->n_rows; i++)
        if (!isnan(spans[count] = span_before(self, calendar, i))) count++;
    plx_calendar_find_step(calendar, spans, count);
    return PLX_OK;
}

static bool holds_times_of_day(const plx_data *data, size_t column) {
    const plx_dictionary *words = data->columns[column].words;
    plx_moment time;
    for (size_t i = 0; words && i < words->count; i++)
        if (!strchr(words->words[i], ':') ||
            !plx_date_parse(words->words[i], PLX_DATE_ORDER_YMD, &time) || time.seconds < 0 ||
            time.seconds > PLX_DAY)
            return false;
    return words != NULL;
}

static bool holds_dates(const plx_data *data, size_t column) {
    return plx_column_holds_dates(data, column) || plx_column_spells_dates(data, column);
}

/* *rank is 2 for dates that the rows follow, 1 for other dates, and 0 for what is no use. */
static plx_status try_column(plx_calendar *calendar, int *rank, const plx_data *data, size_t column,
                             size_t sequence, plx_error *err) {
    ordering self = {.data = data, .column = sequence};
    calendar->date = data->columns[column].info.name;
    calendar->order = plx_column_date_order(data, column);
    calendar->is_plain =
        !data->columns[column].words && !holds_dates(data, column) && !calendar->month;
    if (calendar->is_plain) calendar->time_of_day = NULL;
    size_t clock = plx_column_named(data, calendar->time_of_day);
    calendar->zone = plx_column_zone(data, column);
    if (!calendar->zone.is_local && clock != PLX_NO_COLUMN)
        calendar->zone = plx_column_zone(data, clock);
    plx_status status = order_rows(&self, calendar, err);
    if (status == PLX_OK) status = measure_steps(calendar, &self, err);
    bool varies = self.n_rising || self.n_falling;
    *rank = !was_unordered(&self) ? 2 * varies : !plx_holds_years(data, column) || !self.n_repeats;
    plx_arena_free(&self.arena);
    return status;
}

static bool holds_days(const plx_data *data, size_t column) {
    return holds_dates(data, column) && !holds_times_of_day(data, column);
}

static const char *find_time_of_day(const plx_data *data, const bool *is_ignored) {
    for (size_t c = 0; c < data->n_columns; c++)
        if (!is_ignored[c] && plx_column_holds_dates(data, c) && holds_times_of_day(data, c))
            return data->columns[c].info.name;
    return NULL;
}

static plx_status choose_column(plx_calendar *best, const plx_data *data, const bool *is_ignored,
                                size_t sequence, bool by_years, plx_error *err) {
    const char *time_of_day = by_years ? NULL : find_time_of_day(data, is_ignored), *rival = NULL;
    int best_rank = 0, rank;
    for (size_t c = 0; c < data->n_columns && best_rank < 2; c++) {
        plx_calendar calendar = {.time_of_day = time_of_day};
        if (is_ignored[c] || !(by_years ? plx_holds_years : holds_days)(data, c)) continue;
        PLX_TRY(try_column(&calendar, &rank, data, c, sequence, err));
        if (rank == 1 && best_rank == 1) rival = calendar.date;
        if (rank <= best_rank) continue;
        best_rank = rank;
        *best = calendar;
    }
    if (best_rank != 1 || !rival) return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA,
                    "%s: the rows may belong in the order of \"%.*s\" or of \"%.*s\"; name the "
                    "right one in --date",
                    data->parts[PLX_MAIN_PART].path, PLX_QUOTED(best->date), PLX_QUOTED(rival));
}

/* Years beside a column of months or quarters are one date, if its steps are even. */
static plx_status try_months(plx_calendar *calendar, const plx_data *data, const bool *is_ignored,
                             size_t years, size_t sequence, plx_error *err) {
    static const char *const names[] = {"month", "quarter"};
    if (!plx_holds_years(data, years)) return PLX_OK;
    for (size_t i = 0; i < PLX_COUNT_OF(names) && !calendar->date; i++) {
        size_t c = plx_column_named(data, names[i]);
        if (c == PLX_NO_COLUMN || is_ignored[c]) continue;
        plx_calendar joined = {.month = data->columns[c].info.name};
        plx_status status = try_column(&joined, &(int){0}, data, years, sequence, NULL);
        if (status == PLX_ERR_MEMORY) return plx_fail_memory(err);
        if (status == PLX_OK && joined.step > 0) *calendar = joined;
    }
    return PLX_OK;
}

static plx_status mark_columns(const plx_data *data, const char *list, bool *marks,
                               plx_error *err) {
    size_t *columns, count;
    PLX_TRY(plx_table_select(data, list, &columns, &count, err));
    for (size_t i = 0; i < count; i++) marks[columns[i]] = true;
    free(columns);
    return PLX_OK;
}

plx_status plx_find_one_column(const plx_data *data, const char *list, const char *use,
                               const char **name, plx_error *err) {
    size_t *columns, count;
    plx_status status = plx_table_select(data, list, &columns, &count, err);
    *name = status == PLX_OK && count ? data->columns[columns[0]].info.name : NULL;
    free(columns);
    if (status != PLX_OK || count < 2) return status;
    return plx_fail(err, PLX_ERR_ARGUMENT, "only one column can %s", use);
}

static plx_status find_among(plx_calendar *calendar, const plx_data *data,
                             const plx_model_options *options, bool *is_ignored, plx_error *err) {
    const char *sequence, *date;
    PLX_TRY(
        plx_find_one_column(data, options->sequence, "tell the sequences apart", &sequence, err));
    PLX_TRY(plx_find_one_column(data, options->date, "hold the dates", &date, err));
    const char *lists[] = {options->ignore, options->target, options->sequence, options->future};
    for (size_t i = 0; i < PLX_COUNT_OF(lists); i++)
        PLX_TRY(mark_columns(data, lists[i], is_ignored, err));
    for (size_t c = data->parts[PLX_MAIN_PART].matrix.n_columns; c < data->n_columns; c++)
        is_ignored[c] = true;
    size_t column = plx_column_named(data, sequence), given = plx_column_named(data, date);
    if (date && is_ignored[given])
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.*s\" holds the dates, and cannot have another use", PLX_QUOTED(date));
    if (date) {
        is_ignored[given] = true;
        PLX_TRY(try_months(calendar, data, is_ignored, given, column, err));
        if (calendar->date) return PLX_OK;
        calendar->time_of_day = find_time_of_day(data, is_ignored);
        return try_column(calendar, &(int){0}, data, given, column, err);
    }
    PLX_TRY(choose_column(calendar, data, is_ignored, column, false, err));
    size_t years = plx_column_named(data, "year");
    if (!calendar->date && years != PLX_NO_COLUMN && !is_ignored[years])
        PLX_TRY(try_months(calendar, data, is_ignored, years, column, err));
    if (calendar->date) return PLX_OK;
    return choose_column(calendar, data, is_ignored, column, true, err);
}

plx_status plx_calendar_find(plx_calendar *calendar, const plx_data *data,
                             const plx_model_options *options, plx_error *err) {
    *calendar = (plx_calendar){0};
    bool *is_ignored = plx_calloc(data->n_columns, sizeof *is_ignored);
    if (!is_ignored) return plx_fail_memory(err);
    plx_status status = find_among(calendar, data, options, is_ignored, err);
    free(is_ignored);
    return status;
}
