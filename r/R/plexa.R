# Fitting a model, and its life between sessions.

tasks <- c("classification", "regression", "unsupervised", "mixed")
weight_column <- "(weights)"

plexa <- function(x, ...) UseMethod("plexa")

plexa.formula <- function(formula, data, weights = NULL, group = NULL, date = NULL,
                          sequence = NULL, future = NULL, ...) {
  if (missing(data) || !is.list(data)) fail("`data` must be a data frame")
  weights <- eval(substitute(weights), data, parent.frame())
  if (!is.null(future) && !is.character(future)) fail("`future` must be names of columns")
  ordering <- c(as_text(date, "date"), as_text(sequence, "sequence"), future)
  used <- used_terms(formula, data, as_text(group, "group"), ordering)
  frame <- model_frame(used$all, data)
  terms <- attr(frame, "terms")
  attr(terms, "columns") <- intersect(all.vars(terms), names(data))
  response <- frame[[1]]
  targets <- if (is.matrix(response)) as_frame(response, "the target") else as.list(frame[1])
  if (is.null(names(targets)) || !all(nzchar(names(targets)))) {
    fail("several targets need names, as in cbind(a, b = log(c)) ~ .")
  }
  columns <- c(targets, frame[-1])
  # In the data's own order, the model is the one that the command makes from it.
  columns <- columns[order(match(names(columns), names(data)))]
  model <- fit(columns, NULL, targets, weights, group = group, date = date, sequence = sequence,
               future = future, ...)
  model$terms <- terms
  model$input_terms <- input_terms(terms, used$inputs)
  model$call <- plain_call(match.call())
  model
}

plexa.default <- function(x, y = NULL, weights = NULL, ...) {
  targets <- if (!is.null(y)) as_frame(y, "y")
  model <- fit(as_frame(x, "x"), targets, targets, weights, ...)
  model$call <- plain_call(match.call())
  model
}

input_terms <- function(terms, inputs) {
  unused <- which(!attr(terms, "term.labels") %in% inputs)
  kept <- if (length(unused)) stats::drop.terms(terms, unused) else stats::delete.response(terms)
  structure(kept, columns = attr(terms, "columns"))
}

# After do.call, a call holds the data itself.
plain_call <- function(call) {
  call[[1]] <- quote(plexa)
  call[vapply(call, function(part) !is.language(part) && length(part) > 20, NA)] <- list(quote(...))
  call
}

# Words become their numbers.
as_settings <- function(settings, kind, optimizer) {
  if (!length(settings)) return(NULL)
  if (is.null(names(settings)) || any(lengths(settings) != 1)) {
    fail("`settings` must be a named list of single values")
  }
  words <- c(
    catalog_entry("kinds", if (is.null(kind)) "tabular" else kind)$words,
    if (!is.null(optimizer)) catalog_entry("rules", optimizer)$words,
    catalog_entry("settings", "training")$words
  )
  as_number <- function(value, name) {
    if (!is.character(value)) return(as.double(value))
    if (anyNA(words[[name]]) || !length(words[[name]])) {
      fail("the setting `", name, "` takes no word")
    }
    as_choice(value, name, words[[name]]) - 1
  }
  mapply(as_number, settings, names(settings))
}

as_class_weights <- function(weights) {
  if (is.null(weights) || identical(weights, "balanced")) return(NULL)
  if (!is.numeric(weights) || is.null(names(weights))) {
    fail("`class_weight` must be \"balanced\", or numbers that are named by class")
  }
  stats::setNames(as.double(weights), names(weights))
}

# As is usual in R, numbers are a quantity, and anything else is classes.
task_of <- function(targets) {
  are_numbers <- vapply(targets, is.numeric, NA)
  if (length(targets) == 1 && !are_numbers) return("classification")
  if (length(targets) && all(are_numbers)) "regression"
}

# `apart` has the targets that are not among the columns.
fit <- function(columns, apart, targets, weights, ..., kind = NULL, task = NULL, time = NULL,
                epochs = NULL, metric = NULL, loss = NULL, class_weight = NULL, group = NULL,
                date = NULL, sequence = NULL, future = NULL, horizon = NULL,
                keep = NULL, missing = NULL, date_order = NULL, hidden = NULL, activation = NULL,
                optimizer = NULL, batch_size = NULL, validation = NULL, settings = NULL, seed = 0,
                threads = getOption("plexa.threads"), device = "auto", precision = NULL) {
  if (...length()) fail("plexa() has no argument ", toString(sQuote(...names(), FALSE)))
  if (!is.null(weights)) {
    if (!is.numeric(weights)) fail("`weights` must be numbers")
    if (is.null(apart)) columns[[weight_column]] <- weights else apart[[weight_column]] <- weights
  }
  columns <- as_columns(columns)
  all <- c(if (is.null(names(columns))) paste0("column", seq_along(columns)) else names(columns),
           names(apart))
  if (is.null(task)) task <- task_of(targets)
  if (is.null(kind) && length(c(date, future, horizon))) kind <- "forecast"
  settings <- c(as.list(settings), horizon = as_count(horizon, "horizon"))
  reading <- list(missing = if (!is.null(missing)) paste(missing, collapse = ","),
                  date_order = as_choice(date_order, "date_order", c("dmy", "mdy", "ymd")))
  options <- list(
    kind = as_text(kind, "kind"),
    task = as_choice(task, "task", tasks[1:3]),
    target = if (is.null(apart)) list_columns(names(targets), all, "the target"),
    weight = if (!is.null(weights)) list_columns(weight_column, all, "weights"),
    group = list_columns(group, all, "group"),
    date = list_columns(date, all, "date"),
    sequence = list_columns(sequence, all, "sequence"),
    future = list_columns(future, all, "future"),
    keep = list_columns(keep, all, "keep"),
    hidden = as_counts(if (identical(as.double(hidden), 0)) numeric() else hidden, "hidden"),
    activation = as_text(activation, "activation"),
    loss = if (!is.null(as_text(loss, "loss"))) catalog_entry("losses", loss)$place + 1,
    optimizer = as_text(optimizer, "optimizer"),
    batch_size = as_count(batch_size, "batch_size"),
    epochs = as_count(epochs, "epochs"),
    time = as_between(time, "time", 0, Inf),
    metric = as_text(metric, "metric"),
    validation = if (isTRUE(validation == 0)) -1 else as_between(validation, "validation", 0, 1),
    balanced = identical(class_weight, "balanced"),
    class_weight = as_class_weights(class_weight),
    settings = as_settings(settings, kind, optimizer),
    seed = as_count(seed, "seed", 0, 2^53),
    threads = thread_count(threads),
    device = as_text(device, "device"),
    precision = as_text(precision, "precision")
  )
  table <- open_table(columns, apart, reading)
  on.exit(close_handle(table))
  model <- as_model(.Call(C_fit, table, options))
  model$prototypes <- lapply(targets, function(target) target[0])
  model$n_rows <- length(columns[[1]])
  model
}

# `bytes` has the model's file, from which the handle comes back after readRDS.
as_model <- function(handle, file = NULL) {
  force(handle)
  if (is.null(file) || !isTRUE(file.size(file) > 0)) {
    file <- tempfile()
    on.exit(unlink(file))
    .Call(C_save, handle, file, "plexa")
  }
  about <- .Call(C_describe, handle)
  curve <- matrix(about$curve, ncol = 2, byrow = TRUE,
                  dimnames = list(NULL, c("loss", "validation")))
  held_out <- if (!is.na(about$metric)) {
    list(metric = about$metric, score = about$scores[1], constant = about$scores[2])
  }
  structure(class = "plexa", list(
    kind = about$kind, task = c("none", tasks)[about$task + 1], inputs = about$inputs,
    targets = about$targets, answers = about$answers, held_out = held_out, curve = curve,
    sequence = about$sequence, date = about$date,
    bytes = readBin(file, "raw", file.size(file)),
    cache = list2env(list(handle = handle), parent = emptyenv())
  ))
}

handle_of <- function(model) {
  if (!inherits(model, "plexa")) fail("the model must come from plexa() or read_plexa()")
  if (!.Call(C_is_open, model$cache$handle)) {
    file <- tempfile()
    on.exit(unlink(file))
    writeBin(model$bytes, file)
    assign("handle", .Call(C_load, file), model$cache)
  }
  model$cache$handle
}

read_plexa <- function(file) as_model(.Call(C_load, file), file)

write_plexa <- function(model, file, format = NULL) {
  is_foreign <- grepl("\\.(c|net|fann|dot|onnx)$", as_text(file, "file", TRUE), ignore.case = TRUE)
  if (is.null(format) && !is_foreign) format <- "plexa"
  .Call(C_save, handle_of(model), file, as_text(format, "format"))
  invisible(file)
}
