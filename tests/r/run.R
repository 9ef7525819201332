# Runs one file of tests, in its own folder.
library(plexa)
grDevices::pdf(NULL)
results <- tinytest::run_test_file(commandArgs(TRUE), verbose = 0)
print(results)
quit(status = as.integer(!length(results) || !tinytest::all_pass(results)))
