#include "cli/train_kind.h"

#include <strings.h>

static bool splits_net(const train_request *request) {
    return request->grid[1] > 1 || request->grid[2] > 1;
}

plx_status choose_kind(train_request *request, const plx_data *data, plx_error *err) {
    plx_fit_options fit = request->fit;
    if (!request->model.kind && !fit.seconds && (request->pruning.method || request->grid[0])) {
        note("model: one mlp in place of a tabular model, as the call names %s",
             request->pruning.method ? "pruning" : "a grid");
        request->model.kind = "mlp";
    }
    fit.settings = request->settings.at;
    fit.n_settings = request->settings.count;
    return plx_default_kind(&request->model.kind, data, &request->model, &fit, err);
}

bool kind_suits(const train_request *request, const char *kind) {
    bool is_bag = kind ? !strcasecmp(kind, "tabular") : request->fit.seconds > 0;
    if (request->fit.seconds && !is_bag) {
        complain("--time is for a tabular model; the kind %s takes --epochs", kind);
        return false;
    }
    if (!is_bag || !splits_net(request)) return true;
    complain(
        "a tabular model cannot be split over a grid; train one net for that, with plexa train "
        "%s --target %s --model mlp --grid CxRxK",
        request->data, request->model.target ? request->model.target : "COLUMN");
    return false;
}
