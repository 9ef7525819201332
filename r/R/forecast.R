# Forecasts, as the table that `plexa predict --steps` writes.

is_series <- function(model) {
  model$kind %in% c("forecast", "tdnn", "elman", "jordan", "rnn", "gru", "lstm")
}

as_since <- function(since) {
  if (is.null(since)) return(NULL)
  if (length(since) != 1 || is.na(since)) fail("`since` must be one date or number")
  if (inherits(since, "POSIXt")) return(format(as.POSIXct(since), "%Y-%m-%d %H:%M:%S%z"))
  format(since, scientific = FALSE, digits = 15)
}

# Seconds ahead of UTC, or NA for a date that is spelled without them.
offset_of <- function(dates) {
  zones <- sub(".*:.*(Z|[-+]..:..)$", "\\1", dates)
  minutes <- 60 * strtoi(substr(zones, 2, 3), 10) + strtoi(substr(zones, 5, 6), 10)
  minutes[zones == "Z"] <- 0
  ifelse(zones == dates, NA, ifelse(startsWith(zones, "-"), -60, 60) * minutes)
}

# Both of these give the library's values the type of the `column` that they continue.
as_times <- function(times, are_seconds, offsets, column) {
  if (!are_seconds) return(times)
  if (inherits(column, "POSIXt")) {
    zone <- c(attr(column, "tzone"), "")[1]
    if (!anyNA(offsets)) return(.POSIXct(times - offsets, zone))
    return(as.POSIXct(format(.POSIXct(times, "UTC"), "%Y-%m-%d %H:%M:%S"), zone))
  }
  if (all(times %% 86400 == 0)) .Date(times / 86400) else .POSIXct(times, "UTC")
}

as_sequences <- function(names, column) {
  if (is.factor(column)) return(factor(names, union(levels(column), names)))
  if (is.numeric(column) || is.logical(column)) as.vector(names, typeof(column)) else names
}

forecast <- function(model, columns, options) {
  found <- ask(function(...) .Call(C_forecast, ...), model, columns, NULL, options)
  names(found) <- c("sequences", "steps", "cells", "are_seconds", "dates")
  if (!length(found$steps)) fail("no sequence has rows both before and since that date")
  cells <- matrix(found$cells, sum(found$steps), byrow = TRUE)
  table <- list()
  if (!anyNA(found$sequences)) {
    table[[model$sequence]] <- as_sequences(rep(found$sequences, found$steps),
                                            columns[[model$sequence]])
  }
  table <- c(table, list(step = sequence(found$steps)))
  if (!is.null(model$date)) {
    offsets <- rep(offset_of(found$dates), found$steps)
    times <- as_times(cells[, 1], found$are_seconds, offsets, columns[[model$date]])
    table <- c(table, stats::setNames(list(times), model$date))
  }
  targets <- names(model$targets)
  places <- 1 + seq_along(targets)
  values <- as_frame(as_response(model, cells[, places, drop = FALSE]), "the forecast")
  table <- c(table, stats::setNames(values, targets))
  for (place in if (!is.null(options$level)) places) {
    bounds <- list(cells[, place + length(targets)], cells[, place + 2 * length(targets)])
    table <- c(table, stats::setNames(bounds, paste0(c("lower_", "upper_"), targets[place - 1])))
  }
  list2DF(stats::setNames(table, make.unique(names(table), "_")))
}
