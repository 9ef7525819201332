# plexa() on data frames, against the command.
command <- function(...) system2(Sys.getenv("PLEXA"), c(..., "-q"), stdout = TRUE)
bytes <- function(file) readBin(file, "raw", file.size(file))

birds <- read.csv("../../examples/penguins.csv", na.strings = c("", "NA"))
birds$day <- as.Date("2020-01-01") + replace(seq_len(nrow(birds)) * 3, 5, NA)
birds$ringed <- replace(birds$year > 2007, 9, NA)
write.csv(birds, csv <- tempfile(), row.names = FALSE)
command("train", csv, "--target", "species", "--epochs", 5, "-o", theirs <- tempfile())
said <- read.csv(text = command("predict", theirs, csv))

model <- plexa(species ~ ., birds, epochs = 5)
expect_identical(bytes(write_plexa(model, tempfile())), bytes(theirs))
for (one in list(model, read_plexa(theirs), unserialize(serialize(model, NULL)),
                 unserialize(serialize(read_plexa(theirs), NULL)))) {
  expect_identical(as.character(predict(one, rev(birds[-1]))), said$species)
  expect_equivalent(predict(one, birds, "prob"), as.matrix(said[-1]), tolerance = 1e-5)
}
expect_equal(plexa_scores(model, birds)[["accuracy"]], mean(said$species == birds$species))
expect_equivalent(plexa_importances(model, birds),
                  read.csv(text = command("explain", theirs, csv))$importance, tolerance = 1e-4)
expect_identical(length(predict(model, birds[0, ])), 0L)
expect_stdout(print(summary(model, birds)), "Held-out log_loss")
expect_silent(plot(model, birds))

# Factors keep their levels, in whatever order new data has them.
flowers <- transform(iris,
                     Species = factor(Species, c("virginica", "none", "setosa", "versicolor")))
model <- plexa(Species ~ ., flowers)
expect_identical(levels(predict(model, iris)), levels(flowers$Species))
expect_true(mean(predict(model, iris) == flowers$Species) > 0.9)
expect_identical(max.col(predict(model, iris, "prob")), as.integer(predict(model, iris)))

set.seed(1)
shops <- data.frame(id = 1:900, size = runif(900), town = factor(sample(c("Köln", "7"), 900, TRUE)))
shops$sales <- 5 * shops$size + 3 * (shops$town == "7") + rnorm(900, 0, 0.3)
model <- plexa(sales ~ poly(size, 2) + town, shops[1:600, ])
new <- transform(shops[601:900, -1], town = factor(town, c("Köln", "7")))
bounds <- predict(model, new[-3], interval = "prediction", level = 0.8)
expect_true(sd(bounds[, "fit"] - new$sales) < 0.35)
expect_true(abs(mean(bounds[, "lwr"] <= new$sales & new$sales <= bounds[, "upr"]) - 0.8) < 0.08)
expect_equal(predict(model, new[1, ]), unname(bounds[1, "fit"]), tolerance = 1e-5)
narrow <- predict(model, new[1, ], interval = "prediction", level = 0.8)
expect_equal(narrow, bounds[1, , drop = FALSE])
expect_true(predict(model, new[1, ], interval = "prediction", level = 0.95)[3] > narrow[3])
for (again in 1:2) expect_warning(predict(model, data.frame(size = 0.5, town = "Ulm")), "Ulm")
forked <- parallel::mclapply(1:2, function(row) predict(model, new[row, ]), mc.cores = 2)
expect_equal(unlist(forked), unname(bounds[1:2, "fit"]))
grouped <- plexa(sales ~ . - id, transform(shops, g = id %/% 9), group = "g", epochs = 1)
expect_identical(length(predict(grouped, new[-3])), 300L)
weighed <- plexa(town ~ size, shops, weights = ifelse(town == "7", 9, 1), epochs = 10)
expect_true(abs(mean(predict(weighed, new, "prob")[, "7"]) - 0.9) < 0.04)
mixed <- predict(plexa(iris[2:4], iris[c(1, 5)]), iris)
expect_true(mean(mixed$Species == iris$Species) > 0.9 && cor(mixed$Sepal.Length, iris[[1]]) > 0.85)

size <- 1 # a variable must not pass for an absent column
expect_error(predict(model, new["town"]), "lacks columns that the model needs: size")
expect_error(plexa(sales ~ ., shops, epoch = 2), "no argument 'epoch'")
expect_error(plexa(sales ~ size, shops, settings = list(member = 2)), "member")
expect_error(plexa(sales ~ size, transform(shops, size = Inf)), "finite")
expect_error(plexa(list(a = list(1, 2)), 1:2), "`a` is of the type list")
expect_warning(plexa(sales ~ ., shops, epochs = 1), "`keep` overrules")

# An interrupt ends a fit and leaves nothing behind.
n_threads <- function() length(dir("/proc/self/task"))
before <- n_threads()
endless <- list(function() plexa(sales ~ size, shops, epochs = 1e6, threads = 3),
                function() mlp(iris[1:4], iris[[1]] / 9, maxit = 1e7))
for (fit in endless) {
  expect_identical(tryCatch({
    system(sprintf("sleep 0.3 && kill -INT %d", Sys.getpid()), wait = FALSE)
    fit()
  }, interrupt = function(condition) "interrupted"), "interrupted")
  expect_identical(n_threads(), before)
}

tuned <- suppressMessages(caret::train(
  Species ~ ., iris, method = plexa_caret(), tuneLength = 2, epochs = 30,
  trControl = caret::trainControl("cv", 2, classProbs = TRUE)
))
expect_true(min(tuned$results$Accuracy) > 0.85)
expect_identical(names(predict(tuned, iris, type = "prob")), levels(iris$Species))
expect_true(startsWith(rownames(caret::varImp(tuned)$importance)[1], "Petal"))
