# Times mlp() from the call to the fitted model, under either package:
#
#   build-peers/bin/Rscript bench/rsnns.R RSNNS
#   R_LIBS=build/r/library Rscript bench/rsnns.R plexa
suppressMessages(library(commandArgs(TRUE), character.only = TRUE))

seconds <- function(job) {
  started <- Sys.time()
  n_calls <- 0
  repeat {
    set.seed(1)
    model <- job()
    n_calls <- n_calls + 1
    taken <- as.double(Sys.time() - started, units = "secs")
    if (taken > 0.5) return(c(taken / n_calls, utils::tail(model$IterativeFitError, 1)))
  }
}

time_mlp <- function(title, x, classes, size, maxit) {
  x <- normalizeData(x)
  y <- decodeClassLabels(classes)
  mlp(x[1:2, ], y[1:2, ], maxit = 1) # loads the code
  found <- seconds(function() mlp(x, y, size = size, maxit = maxit))
  cat(sprintf("%s: %.2f ms, last error %.5g\n", title, 1000 * found[1], found[2]))
}

time_mlp("iris, 4-5-3, 100 epochs", iris[1:4], iris$Species, 5, 100)
time_mlp("quakes, 4-20-4, 100 epochs", quakes[1:4], cut(quakes$stations, 4), 20, 100)
set.seed(2)
x <- matrix(rnorm(5000 * 100), 5000)
time_mlp("5,000 rows, 100-100-10, 10 epochs", x, max.col(x[, 1:10]), 100, 10)
