/* Units that are more than weighted sums, link by link, as plx_join_unit computes them. */
#include "formats/c/source.h"

typedef struct joining {
    FILE *out;
    const plx_operation *op;
    plx_gather how;
    size_t next, n_terms;
} joining;

/* Joins the term t to s. */
static void join(joining *self) {
    const char *how = self->how == PLX_GATHER_PRODUCT ? "s *= t"
                      : self->how != PLX_GATHER_LEAST ? "s += t"
                      : self->n_terms                 ? "s = fminf(s, t)"
                                                      : "s = t";
    fprintf(self->out, "        %s;\n", how);
    self->n_terms++;
}

static void write_direct(joining *self, size_t end) {
    bool is_distance = self->how == PLX_GATHER_DISTANCE || self->how == PLX_GATHER_RADIAL;
    for (size_t n = self->next; n < end; n++) {
        fprintf(self->out, "        t = v[%u] %c %s;%s\n", self->op->sources[n],
                is_distance                     ? '-'
                : self->how == PLX_GATHER_LEAST ? '+'
                                                : '*',
                plx_c_float(self->op->weights[n]).text, is_distance ? " t *= t;" : "");
        join(self);
    }
}

static void write_site(joining *self, size_t end, plx_site_function function) {
    static const char *const endings[] = {[PLX_SITE_AT_LEAST_1] = "t >= 1.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_AT_LEAST_2] = "t >= 2.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_AT_MOST_0] = "t <= 0.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_RECIPROCAL] = "t == 0.0f ? 0.0f : 1.0f / t"};
    const char *opening = function == PLX_SITE_MAX                                  ? "fmaxf(t, "
                          : function == PLX_SITE_MIN                                ? "fminf(t, "
                          : function == PLX_SITE_PI || function == PLX_SITE_PRODUCT ? "t * ("
                                                                                    : "t + (";
    if (self->next == end) fputs("        t = 0.0f;\n", self->out);
    for (size_t n = self->next; n < end; n++)
        fprintf(self->out, "        t = %sv[%u] * %s);\n", n == self->next ? "(" : opening,
                self->op->sources[n],
                plx_c_float(function == PLX_SITE_PI ? 1 : self->op->weights[n]).text);
    if (endings[function]) fprintf(self->out, "        t = %s;\n", endings[function]);
    join(self);
}

void plx_c_write_join(FILE *out, const plx_operation *op) {
    for (size_t t = 0; t < op->n_to; t++) {
        const uint32_t *ports = op->ports + op->ports[t];
        joining self = {out, op, (plx_gather)ports[0], op->starts[t], 0};
        bool is_last = self.how == PLX_GATHER_LAST_WEIGHT;
        float first = is_last && op->starts[t + 1] > self.next
                          ? op->weights[op->starts[t + 1] - 1]
                          : (float)(self.how == PLX_GATHER_PRODUCT);
        fprintf(out, "    {\n        float s = %s, t = 0.0f;\n        (void)t;\n",
                plx_c_float(first).text);
        for (size_t p = 1; !is_last && p <= ports[1]; p++) {
            size_t end = self.next + ports[2 * p + 1];
            if (ports[2 * p] == PLX_PORT_DIRECT)
                write_direct(&self, end);
            else if (ports[2 * p] != PLX_PORT_IGNORED)
                write_site(&self, end, (plx_site_function)ports[2 * p]);
            self.next = end;
        }
        fprintf(out, "        v[%zu] = s;\n    }\n", op->to + t);
    }
}
