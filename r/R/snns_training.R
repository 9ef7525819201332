# Training and running a net on the machine of src/machine.c.

as_patterns <- function(x, name, width = NULL) {
  if (is.data.frame(x) && !all(vapply(x, function(one) is.numeric(one) || is.logical(one), NA))) {
    fail("`", name, "` has columns that are no numbers; see decodeClassLabels, or use plexa()")
  }
  if (is.factor(x) || !(is.data.frame(x) || is.numeric(x) || is.logical(x))) {
    fail("`", name, "` must be a matrix of numbers", if (is.factor(x)) "; see decodeClassLabels")
  }
  x <- as.matrix(x)
  if (!is.double(x)) storage.mode(x) <- "double"
  if (!length(x)) fail("`", name, "` is empty")
  if (!isTRUE(max(x) < 3e38 && min(x) > -3e38)) {
    fail("`", name, "` has missing or infinite values; plexa() takes missing ones")
  }
  if (!is.null(width) && ncol(x) != width) {
    fail("`", name, "` has ", ncol(x), " columns, but the net takes ", width)
  }
  x
}

as_parameters <- function(values, name) {
  if (!(is.numeric(values) || is.logical(values) || is.null(values)) || !all(is.finite(values))) {
    fail("`", name, "` must be finite numbers")
  }
  as.double(values)
}

open_machine <- function(net, title = "RSNNS_untitled") {
  .Call(C_machine, c(net, list(threads = thread_count(), title = title)))
}

command <- function(machine, name, texts = NULL, numbers = NULL) {
  .Call(C_machine_call, machine, name, texts, as.double(numbers))
}

# `job` is "init", "learn" or "update". Parameters that are left out are 0, as in RSNNS.
choose_function <- function(machine, model, job) {
  field <- paste0(job, "Func")
  given <- as_parameters(model[[paste0(field, "Params")]], paste0(field, "Params"))
  name <- c(init = "setInitFunc", learn = "setLearnFunc", update = "setUpdateFunc")[[job]]
  command(machine, name, as_text(model[[field]], field, TRUE),
          if (length(given)) c(given, if (job == "init") 0) else 0)
}

initialise <- function(machine, model) {
  choose_function(machine, model, "init")
  command(machine, "initNet")
}

add_patterns <- function(machine, x, y, names) {
  if (!is.null(y) && nrow(y) != nrow(x)) {
    fail("`", names[1], "` has ", nrow(x), " rows, but `", names[2], "` has ", nrow(y))
  }
  .Call(C_machine_patterns, machine, x, y)
}

prune <- function(machine, model) {
  given <- list(max_pr_error_increase = 10, pr_accepted_error = 1, no_of_pr_retrain_cycles = 1000,
                min_error_to_stop = 0.01, init_matrix_value = 1e-6, input_pruning = TRUE,
                hidden_pruning = TRUE)
  if (length(unknown <- setdiff(names(model$pruneFuncParams), names(given)))) {
    fail("`pruneFuncParams` has no parameter ", toString(unknown))
  }
  given[names(model$pruneFuncParams)] <- model$pruneFuncParams
  numbers <- append(as_parameters(unlist(given), "pruneFuncParams"), c(1, 1), after = 2)
  command(machine, "setPruningFunc", c(as_text(model$pruneFunc, "pruneFunc"), model$learnFunc),
          numbers)
  command(machine, "pruneNet")
}

snns_fields <- c("maxit", "initFunc", "initFuncParams", "learnFunc", "learnFuncParams",
                 "updateFunc",
                 "updateFuncParams", "shufflePatterns")

# The fields come from the arguments of the function whose frame is `given`.
new_snns <- function(subclass, given, x, computes_error, arch = NULL) {
  store <- new.env(parent = emptyenv())
  model <- c(list(nInputs = ncol(x)), mget(snns_fields, given, inherits = TRUE),
             list(computeIterativeError = computes_error, snnsObject = store))
  model$archParams <- arch
  structure(model, class = c(subclass, "plexa_snns", "rsnns"))
}

# `answers` picks the units whose activations are the prediction, unless those are the outputs.
train_snns <- function(model, net, x, y = NULL, test = list(), start = initialise, answers = NULL) {
  machine <- open_machine(net)
  on.exit(close_handle(machine))
  add_patterns(machine, x, y, c("x", "y"))
  if (has_test <- !is.null(test$inputs)) {
    test$inputs <- as_patterns(test$inputs, "inputsTest", ncol(x))
    if (!is.null(test$targets)) {
      targets <- as_patterns(test$targets, "targetsTest", ncol(y))
      add_patterns(machine, test$inputs, targets, c("inputsTest", "targetsTest"))
    }
  }
  choose_function(machine, model, "learn")
  choose_function(machine, model, "update")
  start(machine, model)
  command(machine, "setShuffle", NULL, isTRUE(as.logical(model$shufflePatterns)))
  errors <- .Call(C_machine_train, machine, as_count(model$maxit, "maxit", 0, needed = TRUE))
  if (!all(is.finite(errors))) {
    warning("training has diverged; try a lower learning rate", call. = FALSE)
  }
  if (!is.null(model$pruneFunc)) prune(machine, model)
  store <- model$snnsObject
  if (!is.null(answers)) store$answers <- answers(.Call(C_machine_net, machine))
  if (model$computeIterativeError) model$IterativeFitError <- errors[1, ]
  if (nrow(errors) > 1) model$IterativeTestError <- errors[2, ]
  model$fitted.values <- .Call(C_machine_update, machine, x, store$answers)
  if (has_test) {
    model$fittedTestValues <- .Call(C_machine_update, machine, test$inputs, store$answers)
  }
  model$nOutputs <- ncol(model$fitted.values)
  store$net <- c(.Call(C_machine_net, machine), net[names(net) %in% c("family", "art")])
  model
}

# As in RSNNS, a net with a memory resumes where the last call left it.
predict.plexa_snns <- function(object, newdata, ...) {
  if (missing(newdata)) return(object$fitted.values)
  store <- object$snnsObject
  rows <- as_patterns(newdata, "newdata", object$nInputs)
  machine <- open_machine(store$net)
  on.exit(close_handle(machine))
  choose_function(machine, object, "update")
  result <- .Call(C_machine_update, machine, rows, store$answers)
  if (inherits(object, c("elman", "jordan", "assoz"))) {
    store$net$act <- .Call(C_machine_net, machine)$act
  }
  dimnames(result) <- list(rownames(rows), NULL)
  result
}
