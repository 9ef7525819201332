# Messages from the library, and checks of what goes to it.

# The library names the command's options. These are what a user of R does instead.
reworded <- c(
  "name the column in --categorical or --ignore" = "make the column a factor or leave it out",
  "name (the column|it) in --categorical" = "make the column a factor",
  "the column in --categorical" = "make the column a factor",
  "take it out of --categorical" = "make it numeric",
  "--model ([a-z]+)" = "kind = \"\\1\"",
  "--task (classification|regression)" = "task = \"\\1\"",
  "--date-order (dmy|mdy|ymd)" = "date_order = \"\\1\"",
  "--date-order" = "`date_order`",
  "--set ([a-z-]+)=([^ ]+)" = "settings = list(`\\1` = \\2)",
  "(^|[ (])--([a-z]+) ([0-9][0-9.]*)\\b" = "\\1\\2 = \\3",
  "(^|[ (])--([a-z]+)" = "\\1`\\2`"
)

for_r <- function(text) {
  for (pattern in names(reworded)) text <- gsub(pattern, reworded[[pattern]], text)
  text
}

fail <- function(...) stop(..., call. = FALSE)

library_error <- function(text) fail(for_r(text))

library_warning <- function(text) warning(for_r(text), call. = FALSE)

library_note <- function(text) if (isTRUE(getOption("plexa.verbose"))) message(for_r(text))

# Each of these passes NULL through, unless `needed`.
as_text <- function(value, name, needed = FALSE) {
  is_text <- is.character(value) && length(value) == 1 && !is.na(value)
  if (!is_text && (needed || !is.null(value))) fail("`", name, "` must be one string")
  value
}

as_counts <- function(value, name, least = 1, most = .Machine$integer.max) {
  if (is.null(value)) return(NULL)
  if (!is.numeric(value) || anyNA(value) || any(value < least | value > most | value %% 1 != 0)) {
    fail("`", name, "` must be whole, from ", least, " to ", format(most, scientific = FALSE))
  }
  as.double(value)
}

as_count <- function(value, name, least = 1, most = .Machine$integer.max, needed = FALSE) {
  if (length(value) != 1 && (needed || !is.null(value))) fail("`", name, "` must be one number")
  as_counts(value, name, least, most)
}

as_between <- function(value, name, least, most) {
  if (is.null(value)) return(NULL)
  if (!is.numeric(value) || !isTRUE(value > least) || !isTRUE(value < most)) {
    fail("`", name, "` must be one number above ", least, if (most < Inf) paste(" and below", most))
  }
  as.double(value)
}

# The place of a word in a C enum whose 0 is the default.
as_choice <- function(value, name, choices) {
  place <- match(as_text(value, name), choices)
  if (anyNA(place)) fail("`", name, "` must be one of ", toString(dQuote(choices, FALSE)))
  place
}

thread_count <- function(threads = getOption("plexa.threads")) {
  if (is.null(threads)) -1 else as_count(threads, "threads", most = 4096)
}

catalog_tables <- c(rules = 0L, kinds = 4L, losses = 9L, settings = 12L)

# The entry's place in its table, and for each of its parameters the words for its values.
catalog_entry <- function(table, name) {
  found <- .Call(C_parameters, catalog_tables[[table]], name)
  words <- strsplit(found[[2]], "|", fixed = TRUE)
  list(place = found[[3]], words = stats::setNames(words, found[[1]]))
}
