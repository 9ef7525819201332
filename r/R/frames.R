# From data frames to the library's tables.

# Weekdays and hours are local matters, so a time outside UTC goes as text with its offset.
on_own_clock <- function(times) {
  if (all(as.POSIXlt(times)$gmtoff %in% c(0, NA))) return(.POSIXct(as.double(times), "UTC"))
  format(times, "%Y-%m-%d %H:%M:%OS6%z")
}

as_column <- function(column, name) {
  if (inherits(column, "integer64")) column <- as.character(column)
  if (inherits(column, "difftime")) return(as.double(column, units = "secs"))
  if (inherits(column, "Date")) return(.POSIXct(floor(as.double(column)) * 86400))
  if (inherits(column, "POSIXt")) column <- on_own_clock(as.POSIXct(column))
  if (is.character(column)) {
    # Text is typed as a file's cells are, while a factor always holds categories.
    words <- unique(column)
    codes <- match(column, words)
    attributes(codes) <- list(levels = words, class = c("plexa_text", "factor"))
    return(codes)
  }
  if (!typeof(column) %in% c("double", "integer", "logical")) {
    fail("the column `", name, "` is of the type ", typeof(column),
         "; it must hold numbers, text, factors, dates or logicals")
  }
  column
}

# A matrix in a column, as poly() makes, becomes several.
as_columns <- function(frame) {
  parts <- lapply(seq_along(frame), function(i) {
    column <- frame[[i]]
    if (is.numeric(column) && is.null(attributes(column))) return(.subset(frame, i))
    name <- names(frame)[i]
    if (!is.matrix(column)) return(stats::setNames(list(as_column(column, name)), name))
    suffixes <- if (is.null(colnames(column))) seq_len(ncol(column)) else colnames(column)
    columns <- lapply(seq_len(ncol(column)), function(k) as_column(column[, k], name))
    stats::setNames(columns, if (ncol(column) == 1) name else paste0(name, ".", suffixes))
  })
  do.call(c, parts)
}

# A list of columns, which has no names if they are to go by position.
as_frame <- function(x, name) {
  if (is.list(x) && !is.matrix(x)) return(as.list(x))
  if (!is.atomic(x) || is.null(x) || length(dim(x)) > 2) {
    fail("`", name, "` must be a data frame or a matrix")
  }
  if (!is.matrix(x)) return(list(x))
  stats::setNames(lapply(seq_len(ncol(x)), function(k) x[, k]), colnames(x))
}

# The caller closes it.
open_table <- function(columns, targets = NULL, reading = list()) {
  if (!length(columns)) fail("the data has no columns")
  if (anyDuplicated(names(columns))) {
    fail("the data has two columns named `", names(columns)[anyDuplicated(names(columns))], "`")
  }
  .Call(C_frame, as_columns(columns), as_columns(targets), reading)
}

close_handle <- function(handle) .Call(C_close, handle)

# As C takes them: by number from 1, whose zeros keep it from being taken for a name.
list_columns <- function(chosen, all, name) {
  if (is.null(chosen)) return(NULL)
  places <- match(chosen, all)
  if (anyNA(places)) fail("`", name, "` names `", chosen[is.na(places)][1], "`, which is no column")
  paste(sprintf("%08d", places), collapse = ",")
}

# The formula's terms with only the variables that it uses, so that `y ~ . - id` needs no id later.
# The column `group` is added for training, and the columns `added` for predicting too.
used_terms <- function(formula, data, group, added) {
  absent <- setdiff(c(group, added), names(data))
  if (length(absent)) fail("the data has no column `", absent[1], "`")
  quoted <- function(names) vapply(names, function(one) deparse(as.name(one), backtick = TRUE), "")
  terms <- stats::terms(formula, data = data)
  labels <- union(attr(terms, "term.labels"), quoted(added))
  if (!attr(terms, "response")) fail("the formula needs a target, as in y ~ .")
  if (!is.null(attr(terms, "offset"))) fail("the formula has an offset, which no model here takes")
  list(
    all = stats::reformulate(c("1", union(labels, quoted(group))), formula[[2]],
                             env = environment(formula)),
    inputs = setdiff(labels, quoted(group))
  )
}

model_frame <- function(terms, data) {
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.list(data)) fail("the data must be a data frame")
  # model.frame would look for an absent column among the user's variables.
  needed <- all.vars(terms)
  absent <- needed[needed %in% attr(terms, "columns") & !needed %in% names(data)]
  if (length(absent)) fail("the data lacks columns that the model needs: ", toString(absent))
  # Where a fitted formula only picks columns, model.frame would take most of one row's time.
  are_names <- identical(all.names(attr(terms, "variables")), c("list", needed))
  if (are_names && all(needed %in% attr(terms, "columns"))) return(.subset(data, needed))
  stats::model.frame(terms, data, na.action = stats::na.pass)
}
