# The model for caret::train, which dictates these names.

caret_fit <- function(x, y, wts, param, lev, last, classProbs, ...) {
  model <- plexa(x, y, weights = wts, settings = list(members = param$members), ...)
  if (last) model$importances <- suppressWarnings(plexa_importances(model, x, y))
  model
}

plexa_caret <- function() {
  list(
    label = "Plexa's Model for Tables",
    library = "plexa",
    type = c("Classification", "Regression"),
    parameters = data.frame(parameter = "members", class = "numeric", label = "#Nets"),
    grid = function(x, y, len = NULL, search = "grid") {
      sizes <- if (search == "grid") c(8, 16, 4, 32) else sample(2:32)
      data.frame(members = utils::head(sizes, len))
    },
    fit = caret_fit,
    predict = function(modelFit, newdata, submodels = NULL) stats::predict(modelFit, newdata),
    prob = function(modelFit, newdata, submodels = NULL) {
      as.data.frame(stats::predict(modelFit, newdata, type = "prob"))
    },
    varImp = function(object, ...) data.frame(Overall = object$importances),
    levels = function(x) x$obsLevels,
    sort = function(x) x[order(x$members), , drop = FALSE],
    tags = c("Neural Network", "Bagging", "Accepts Case Weights", "Handle Missing Predictor Data")
  )
}
