#include "cli/threshold.h"

#include <string.h>

const char *parse_threshold(char *text, void *to) {
    threshold_request *request = to;
    char *sign = strrchr(text, '=');
    if (!read_number(sign ? sign + 1 : text, &request->probability) ||
        !(request->probability > 0 && request->probability < 1))
        return "a probability between 0 and 1, such as 0.3 or yes=0.3";
    if (sign) *sign = '\0';
    request->label = sign ? text : NULL;
    return NULL;
}

plx_status apply_threshold(plx_model *model, threshold_request request, plx_error *err) {
    if (request.probability == 0) return PLX_OK;
    return plx_model_set_threshold(model, request.label, request.probability, err);
}
