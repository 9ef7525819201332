# Predictions, scores and importances.

# The columns of new data, as the model's formula makes them.
columns_for <- function(model, data, with_targets = FALSE) {
  # A model of a series reads its targets' past.
  with_targets <- with_targets || any(names(model$targets) %in% names(model$inputs))
  if (is.null(model$terms)) {
    columns <- as_frame(data, "newdata")
    is_odd <- vapply(columns, is.list, NA)
    if (!any(is_odd)) return(columns)
    is_odd <- is_odd & !vapply(columns, inherits, NA, "POSIXlt")
    needed <- c(names(model$inputs), names(model$targets))
    return(if (is.null(names(columns))) columns else columns[!is_odd | names(columns) %in% needed])
  }
  frame <- model_frame(if (with_targets) model$terms else model$input_terms, data)
  if (!with_targets || !is.matrix(frame[[1]])) return(as.list(frame))
  c(as_frame(frame[[1]], "y"), frame[-1])
}

ask <- function(entry, model, columns, y, options) {
  handle <- handle_of(model)
  table <- open_table(columns, if (!is.null(y)) as_frame(y, "y"))
  on.exit(close_handle(table))
  entry(handle, table, options)
}

# Labels get the type that the target had.
as_labels <- function(places, labels, prototype) {
  if (is.logical(prototype)) return(as.logical(labels)[places + 1])
  if (is.numeric(prototype)) return(as.numeric(labels)[places + 1])
  levels <- if (is.factor(prototype)) levels(prototype) else labels
  # The library has each level as enc2utf8 spells it, which differs outside a UTF-8 locale.
  labels <- levels[match(labels, enc2utf8(levels))]
  factor(labels[places + 1], levels, ordered = is.ordered(prototype))
}

prototype_of <- function(model, name) {
  if (length(model$prototypes) == 1) model$prototypes[[1]] else model$prototypes[[name]]
}

as_response <- function(model, answers) {
  if (!length(model$targets)) return(answers)
  columns <- lapply(seq_along(model$targets), function(i) {
    labels <- model$answers[[i]]
    prototype <- prototype_of(model, names(model$answers)[i])
    if (is.character(labels)) as_labels(answers[, i], labels, prototype) else unname(answers[, i])
  })
  if (length(columns) == 1) return(columns[[1]])
  columns <- list2DF(stats::setNames(columns, names(model$answers)[seq_along(columns)]))
  if (model$task == "mixed") columns else as.matrix(columns)
}

as_probabilities <- function(model, answers) {
  labels <- model$answers[[1]]
  if (model$task == "mixed") return(answers[, -seq_along(model$targets), drop = FALSE])
  if (model$task != "classification" || ncol(answers) <= length(labels)) {
    fail("the model gives no probabilities of classes")
  }
  chances <- answers[, 1 + seq_along(labels), drop = FALSE]
  colnames(chances) <- labels
  levels <- levels(model$prototypes[[1]])
  if (is.null(levels)) return(chances)
  all <- matrix(0, nrow(chances), length(levels), dimnames = list(NULL, levels))
  all[, match(labels, enc2utf8(levels))] <- chances
  all
}

predict.plexa <- function(object, newdata, type = c("response", "class", "prob"),
                          interval = c("none", "prediction"), level = 0.9, steps = NULL,
                          since = NULL, threads = getOption("plexa.threads"), ...) {
  if (missing(newdata)) fail("predict() needs `newdata`, since the model keeps no rows")
  chkDots(...)
  type <- if (missing(type)) "response" else match.arg(type)
  has_bounds <- !missing(interval) && match.arg(interval) == "prediction"
  columns <- columns_for(object, newdata)
  options <- list(threads = thread_count(threads),
                  level = if (has_bounds) as_between(level, "level", 0, 1))
  if (object$kind == "forecast" || !is.null(steps) || !is.null(since)) {
    if (type == "prob") fail("a forecast has no probabilities")
    options <- c(options, steps = as_count(steps, "steps"), since = as_since(since))
    return(forecast(object, columns, options))
  }
  targets <- names(object$targets)
  bounds <- if (has_bounds) paste0(c("lwr.", "upr."), rep(targets, each = 2))
  names <- c(names(object$answers), bounds)
  answers <- if (length(columns) && !NROW(columns[[1]])) {
    matrix(0, 0, length(names))
  } else {
    t(ask(function(...) .Call(C_predict, ...), object, columns, NULL, options))
  }
  colnames(answers) <- if (has_bounds && length(targets) == 1) c("fit", "lwr", "upr") else names
  is_ahead <- is_series(object) && object$task == "regression" && ncol(answers) > length(targets)
  if (has_bounds || is_ahead) return(answers)
  if (type == "prob") as_probabilities(object, answers) else as_response(object, answers)
}

plexa_scores <- function(model, data, y = NULL, since = NULL,
                         threads = getOption("plexa.threads")) {
  found <- ask(function(...) .Call(C_evaluate, ...), model, columns_for(model, data, is.null(y)), y,
               list(threads = thread_count(threads), since = as_since(since)))
  stats::setNames(found[[3]],
                  ifelse(is.na(found[[2]]), found[[1]], paste0(found[[1]], ".", found[[2]])))
}

plexa_importances <- function(model, data, y = NULL, threads = getOption("plexa.threads")) {
  found <- ask(function(...) .Call(C_importances, ...), model, columns_for(model, data, is.null(y)),
               y,
               list(threads = thread_count(threads)))
  sort(stats::setNames(found, names(model$inputs)), decreasing = TRUE)
}
