# print, summary and plot.

first_few <- function(words, most) {
  rest <- length(words) - most
  paste0(toString(utils::head(words, most)), if (rest > 0) paste(" and", rest, "more"))
}

print.plexa <- function(x, ...) {
  cat("A Plexa model: ", x$kind, ", for ", x$task, "\n", sep = "")
  if (!is.null(x$call)) cat("Call: ", deparse1(x$call), "\n", sep = "")
  if (length(x$targets)) cat("Target: ", first_few(names(x$targets), 8), "\n", sep = "")
  cat("Inputs: ", first_few(names(x$inputs), 8), "\n", sep = "")
  rows <- if (!is.null(x$n_rows)) paste(" on", x$n_rows, "rows")
  cat("Training: ", nrow(x$curve), " epochs", rows, "\n", sep = "")
  if (!is.null(x$held_out)) {
    baseline <- if (x$held_out$metric == "mase") "seasonal naive" else "a constant"
    cat(sprintf("Held-out %s: %.4g, where %s has %.4g\n",
                x$held_out$metric, x$held_out$score, baseline, x$held_out$constant))
  }
  invisible(x)
}

summary.plexa <- function(object, data = NULL, y = NULL, ...) {
  describe <- function(column) {
    if (is.character(column)) first_few(column, 5) else if (column) "date" else "number"
  }
  all <- c(object$targets, object$inputs)
  columns <- data.frame(
    column = names(all),
    role = rep(c("target", "input"), lengths(object[c("targets", "inputs")])),
    holds = unname(vapply(all, describe, ""))
  )
  scores <- NULL
  if (!is.null(data)) {
    scores <- plexa_scores(object, data, y)
  }
  if (!is.null(data) && !is_series(object)) {
    importances <- suppressWarnings(plexa_importances(object, data, y))
    columns$importance <- ifelse(columns$role == "input", importances[columns$column], NA)
  }
  structure(list(model = object, columns = columns, scores = scores), class = "summary.plexa")
}

print.summary.plexa <- function(x, digits = 4, ...) {
  print(x$model)
  cat("\n")
  columns <- x$columns
  if (!is.null(columns$importance)) {
    shown <- format(round(columns$importance, digits), scientific = FALSE)
    columns$importance <- ifelse(is.na(columns$importance), "", shown)
  }
  print(columns, right = FALSE, row.names = FALSE)
  if (!is.null(x$scores)) {
    cat("\nScores on the data:\n")
    scores <- x$scores[!grepl(".", names(x$scores), fixed = TRUE)]
    print(vapply(scores, format, "", digits = digits), quote = FALSE)
  }
  invisible(x)
}

# Okabe and Ito's, which survive colour blindness.
colours <- c(blue = "#0072B2", orange = "#E69F00")

plot_curve <- function(model, data, y) {
  curve <- model$curve[, colSums(is.finite(model$curve)) > 0, drop = FALSE]
  if (!length(curve)) fail("the model has no learning curve")
  is_wide <- isTRUE(min(curve, na.rm = TRUE) > 0) && diff(log10(range(curve, na.rm = TRUE))) > 2
  graphics::matplot(curve, type = if (nrow(curve) > 1) "l" else "p", lty = 1, lwd = 2, pch = 16,
                    col = colours, log = if (is_wide) "y" else "", xlab = "epoch", ylab = "loss",
                    main = "Learning curve")
  graphics::legend("topright", c(loss = "training", validation = "held out")[colnames(curve)],
                   col = colours, lwd = 2, bty = "n")
}

plot_importances <- function(model, data, y) {
  importances <- rev(utils::head(plexa_importances(model, data, y), 20))
  margins <- graphics::par("mai")
  margins[2] <- min(max(graphics::strwidth(names(importances), "inches")) + 0.3,
                    graphics::par("fin")[1] / 2)
  old <- graphics::par(mai = margins)
  on.exit(graphics::par(old))
  graphics::barplot(importances, horiz = TRUE, las = 1, col = colours[1], border = NA,
                    xlab = "rise in loss when shuffled", main = "Importance")
}

plot_predicted <- function(model, data, y) {
  name <- names(model$answers)[1]
  actual <- if (is.null(y)) columns_for(model, data, TRUE)[[name]] else as_frame(y, "y")[[1]]
  if (is.null(actual)) fail("the data lacks the target `", name, "`")
  predicted <- as_frame(stats::predict(model, data), "predictions")[[1]]
  if (!is.character(model$answers[[1]])) {
    limits <- range(actual, predicted, finite = TRUE)
    plot(actual, predicted, xlim = limits, ylim = limits, pch = 16, main = name,
         col = grDevices::adjustcolor(colours[1], 0.4))
    return(graphics::abline(0, 1, lty = 2))
  }
  labels <- union(levels(as.factor(actual)), levels(as.factor(predicted)))
  counts <- table(factor(predicted, labels), factor(actual, rev(labels)))
  places <- seq_along(labels)
  shares <- sweep(counts, 2, pmax(colSums(counts), 1), "/")
  graphics::image(places, places, shares, zlim = 0:1, axes = FALSE, xlab = "predicted",
                  ylab = "actual", main = "Confusion matrix",
                  col = grDevices::colorRampPalette(c("white", colours[1]))(64))
  graphics::axis(1, places, labels, tick = FALSE)
  graphics::axis(2, places, rev(labels), tick = FALSE)
  graphics::text(row(counts), col(counts), counts, col = ifelse(shares > 0.6, "white", "black"))
  graphics::box()
}

# The end of the first series, and its forecast within bounds that hold 90% if the model has any.
plot_forecast <- function(model, data, y) {
  name <- names(model$targets)[1]
  past <- list2DF(columns_for(model, data))
  ask_for <- function(level) forecast(model, past, list(threads = thread_count(), level = level))
  ahead <- tryCatch(ask_for(0.9), error = function(no_intervals) ask_for(NULL))
  first <- if (!is.null(model$sequence)) as.character(ahead[[1]][1])
  if (length(first)) {
    past <- past[past[[model$sequence]] %in% ahead[[1]][1], ]
    ahead <- ahead[ahead[[1]] == first, ]
  }
  has_times <- !is.null(model$date) &&
    identical(oldClass(past[[model$date]]), oldClass(ahead[[model$date]]))
  known <- !is.na(past[[name]])
  before <- (if (has_times) past[[model$date]] else seq_along(known) - max(which(known)))[known]
  after <- if (has_times) ahead[[model$date]] else ahead$step
  shown <- utils::tail(order(before), max(60, 5 * nrow(ahead)))
  values <- past[[name]][known][shown]
  band <- c(ahead[[paste0("lower_", name)]], rev(ahead[[paste0("upper_", name)]]))
  plot(before[shown], values, type = "l", lwd = 2, col = colours[1], ylab = name,
       xlim = range(before[shown], after), ylim = range(values, band),
       xlab = if (has_times) model$date else "step", main = toString(c("Forecast", first)))
  if (length(band)) {
    graphics::polygon(c(after, rev(after)), band, col = grDevices::adjustcolor(colours[2], 0.3),
                      border = NA)
  }
  graphics::lines(after, ahead[[name]], type = "o", pch = 20, lwd = 2, col = colours[2])
}

usual_plots <- function(model) {
  if (!is_series(model)) return(c("importances", "predicted"))
  reads_past <- names(model$targets)[1] %in% names(model$inputs)
  if (!reads_past) "predicted" else if (model$task == "regression") "forecast"
}

# The generic calls its second argument y, and here that is the data.
plot.plexa <- function(x, y = NULL, targets = NULL, which = NULL, ...) {
  plots <- list(curve = plot_curve, importances = plot_importances, predicted = plot_predicted,
                forecast = plot_forecast)
  if (is.null(which)) which <- c("curve", if (!is.null(y)) usual_plots(x))
  which <- match.arg(which, names(plots), several.ok = TRUE)
  if (is.null(y) && any(which != "curve")) fail("only the curve can be drawn without data")
  if (length(which) > 1) {
    old <- graphics::par(mfrow = c(1, length(which)))
    on.exit(graphics::par(old))
  }
  for (name in which) plots[[name]](x, y, targets)
  invisible(x)
}
