# Looking into a net of RSNNS's functions, and plots.

net_in <- function(object) {
  if (!inherits(object, "plexa_snns")) fail("the model must come from mlp() or its kin in plexa")
  object$snnsObject$net
}

print.plexa_snns <- function(x, ...) {
  lines <- list(
    "Class" = paste0(class(x)[1], "->rsnns"), "Number of inputs" = x$nInputs,
    "Number of outputs" = x$nOutputs, "Maximal iterations" = x$maxit,
    "Initialization function" = x$initFunc, "Initialization function parameters" = x$initFuncParams,
    "Learning function" = x$learnFunc, "Learning function parameters" = x$learnFuncParams,
    "Update function" = x$updateFunc, "Update function parameters" = x$updateFuncParams,
    "Patterns are shuffled internally" = x$shufflePatterns
  )
  lines <- c(lines, x$archParams, list("Fields" = names(x)))
  writeLines(paste0(names(lines), ": ", vapply(lines, paste, "", collapse = " ")))
  invisible(x)
}

weightMatrix <- function(object, ...) UseMethod("weightMatrix")

weightMatrix.plexa_snns <- function(object, ...) {
  net <- net_in(object)
  weights <- matrix(0, length(net$name), length(net$name), dimnames = list(net$name, net$name))
  weights[cbind(net$source, net$target)] <- net$weight
  weights
}

extractNetInfo <- function(object) {
  net <- net_in(object)
  plain <- c("HIDDEN", "INPUT", "OUTPUT", "DUAL", "SPECIAL")
  frozen <- c("SPECIAL_H", "SPECIAL_I", "SPECIAL_O", "SPECIAL_D", "SPECIAL")
  header <- c("no. of units" = length(net$name), "no. of connections" = length(net$weight),
              "no. of unit types" = 0, "no. of site types" = 0,
              "learning function" = object$learnFunc, "update function" = object$updateFunc)
  list(
    infoHeader = data.frame(name = names(header), value = unname(header)),
    unitDefinitions = data.frame(
      unitNo = seq_along(net$name), unitName = net$name, unitAct = net$act, unitBias = net$bias,
      type = paste0("UNIT_", ifelse(net$frozen, frozen[net$role + 1], plain[net$role + 1])),
      posX = net$x, posY = net$y, posZ = 0L, actFunc = net$activation, outFunc = net$output,
      sites = " "
    ),
    fullWeightMatrix = weightMatrix(object)
  )
}

exportToSnnsNetFile <- function(object, filename, netname = "RSNNS_untitled") {
  machine <- open_machine(net_in(object), as_text(netname, "netname", TRUE))
  on.exit(close_handle(machine))
  choose_function(machine, object, "learn")
  choose_function(machine, object, "update")
  invisible(command(machine, "saveNet", path.expand(as_text(filename, "filename", TRUE))))
}

summary.plexa_snns <- function(object, origSnnsFormat = TRUE, ...) {
  if (!origSnnsFormat) return(invisible(print(extractNetInfo(object))))
  file <- tempfile()
  on.exit(unlink(file))
  exportToSnnsNetFile(object, file)
  text <- readChar(file, file.size(file), useBytes = TRUE)
  cat(text)
  invisible(text)
}

# The caller's arguments take the place of the defaults.
draw <- function(how, defaults, ...) do.call(how, utils::modifyList(defaults, list(...)))

plotIterativeError <- function(object, ...) UseMethod("plotIterativeError")

# The test error is scaled to the number of training rows.
plotIterativeError.plexa_snns <- function(object, ...) {
  fit <- object$IterativeFitError
  if (is.null(fit)) return(invisible(warning("the model has no error by iteration", call. = FALSE)))
  test <- object$IterativeTestError * NROW(object$fitted.values) / NROW(object$fittedTestValues)
  draw(plot, list(x = fit, type = "l", xlab = "Iteration", ylab = "Weighted SSE",
                  ylim = range(fit, test, finite = TRUE)), ...)
  graphics::lines(test, col = "red")
}

plotRegressionError <- function(targets, fits, ...) {
  points <- list(x = c(as.matrix(targets)), y = c(as.matrix(fits)))
  draw(plot, c(points, xlab = "targets", ylab = "fits"), ...)
  graphics::abline(0, 1)
  graphics::abline(stats::lsfit(points$x, points$y), col = "red")
}

plotROC <- function(T, D, ...) { # nolint: RSNNS's names, of the scores and the targets
  scores <- c(T) # nolint
  is_positive <- (c(D) > min(D))[order(scores, decreasing = TRUE)]
  ends_tie <- !duplicated(sort(scores, decreasing = TRUE), fromLast = TRUE)
  rate <- function(hits) c(0, cumsum(hits)[ends_tie] / sum(hits))
  draw(plot, list(x = rate(!is_positive), y = rate(is_positive), type = "l", xlim = 0:1, ylim = 0:1,
                  xlab = "false positive rate", ylab = "true positive rate"), ...)
}

# The picture is laid out as the matrix prints.
plotActMap <- function(x, ...) graphics::image(t(x[rev(seq_len(nrow(x))), , drop = FALSE]), ...)
