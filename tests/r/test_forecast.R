# Forecasts from data frames, against the command.
command <- function(...) system2(Sys.getenv("PLEXA"), c(..., "-q"), stdout = TRUE, stderr = FALSE)
said <- function(...) read.csv(text = command(...))

csv <- "../../examples/sales.csv"
sales <- transform(read.csv(csv), day = as.Date(day), shop = factor(shop))
command("train", csv, "--target units --date day --sequence shop --future promo --epochs 3",
        "--set horizon=5 -o", theirs <- tempfile())
model <- plexa(units ~ 1, sales, date = "day", sequence = "shop", future = "promo", horizon = 5,
               epochs = 3)
expected <- transform(said("predict", theirs, csv, "--interval 0.8"), day = as.Date(day),
                      shop = factor(shop))
expect_identical(nrow(expected), 15L)
for (one in list(model, read_plexa(theirs), unserialize(serialize(model, NULL)))) {
  expect_equal(predict(one, rev(sales), interval = "prediction", level = 0.8), expected,
               tolerance = 1e-6)
}
earlier <- suppressWarnings(predict(model, sales, steps = 2, since = as.Date("2024-12-01")))
expect_equal(earlier$units, said("predict", theirs, csv, "--steps 2 --since 2024-12-01")$units,
             tolerance = 1e-6)
expect_stdout(suppressWarnings(print(summary(model, sales))), "seasonal naive")
expect_silent(plot(model, sales))
expect_error(predict(model, sales[-1]), "lacks columns that the model needs: shop")
expect_error(predict(model, sales, steps = 0), "`steps` must be whole")
expect_error(plexa(units ~ ., sales, date = "when"), "no column `when`")

# A season repeats, for each of two targets, in the column's own time zone.
hours <- as.POSIXct("2024-03-20", "Europe/Berlin") + 3600 * 0:479
wave <- function(hour) data.frame(a = 10 + sinpi(hour / 12), b = 50 + 5 * cospi(hour / 12))
set.seed(1)
waves <- data.frame(at = hours, wave(0:479) + rnorm(960, 0, 0.02))
ahead <- predict(plexa(cbind(a, b) ~ 1, waves, date = "at", horizon = 3, epochs = 3), waves,
                 interval = "prediction")
expect_equal(ahead$at, hours[480] + 3600 * 1:3)
expect_equal(ahead[c("a", "b")], wave(480:482), tolerance = 0.01)
expect_identical(names(ahead)[5:8], c("lower_a", "upper_a", "lower_b", "upper_b"))
expect_true(with(ahead, all(lower_a <= upper_a & upper_a < 12 & 40 < lower_b & lower_b <= upper_b)))

# A recurrent net predicts the horizon after each row, and needs no dates.
net <- plexa(a ~ 1, waves, kind = "gru", horizon = 2, epochs = 2)
expect_equivalent(predict(net, waves)[480, ], predict(net, waves, steps = 2)$a, tolerance = 1e-5)
expect_silent(plot(net, waves))
expect_error(predict(plexa(mpg ~ ., mtcars, epochs = 1), mtcars, steps = 2), "can forecast")

# Times count on their own clock, as in a file with offsets; and local midnight stays on its day.
local <- data.frame(when = hours, y = as.POSIXlt(hours)$hour + 0.5)
write.csv(transform(local, when = format(when, "%Y-%m-%d %H:%M:%S%z")), file <- tempfile(),
          row.names = FALSE)
command("train", file, "--target y --model tabular --epochs 2 -o", theirs <- tempfile())
expect_equal(as.vector(predict(read_plexa(theirs), local)), said("predict", theirs, file)$y,
             tolerance = 1e-6)
days <- as.POSIXct(format(as.Date("2024-01-01") + 0:91), "Europe/Berlin")
daily <- data.frame(day = days[1:89], y = sinpi(1:89 / 3.5) + rnorm(89, sd = 0.1))
model <- plexa(y ~ 1, daily, date = "day", horizon = 3, epochs = 2)
expect_equal(predict(model, daily, steps = 3)$day, days[90:92])
