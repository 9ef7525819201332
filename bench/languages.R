# The part of languages.py that runs in R: the best seconds of each expression, in a folder.
library(plexa)
given <- commandArgs(TRUE)
setwd(given[1])
rows <- utils::read.csv("rows.csv")
if (!is.null(rows$day)) rows$day <- as.Date(rows$day)
one <- rows[1, ]
model <- read_plexa("model.plx")

for (job in parse(text = given[-1])) {
  times <- numeric()
  while (sum(times) < 0.3 || length(times) < 2) {
    start <- Sys.time()
    suppressWarnings(eval(job))
    times <- c(times, as.double(Sys.time()) - as.double(start))
  }
  cat(min(times), "\n")
}
