# The nets of RSNNS's functions, as the vectors that src/nets.c reads.

roles <- c(hidden = 0L, input = 1L, output = 2L, dual = 3L, constant = 4L)

layer <- function(names, role, activation, x, y, frozen = FALSE) {
  n <- length(names)
  list(name = names, role = rep_len(roles[[role]], n), frozen = rep_len(frozen, n),
       activation = rep_len(as_text(activation, "the activation function", TRUE), n),
       x = rep_len(as.integer(x), n), y = rep_len(as.integer(y), n), bias = numeric(n),
       act = numeric(n))
}

full_links <- function(sources, targets) {
  list(source = rep(sources, length(targets)), target = rep(targets, each = length(sources)))
}

# The parts have the same fields, in one order.
joined <- function(parts) {
  stats::setNames(.mapply(c, unname(parts), list(use.names = FALSE)), names(parts[[1]]))
}

# `wire` gets the numbers of each layer's units, and gives a list of links. A unit's weights are
# drawn in the reverse of that order, as in SNNS.
net_of <- function(layers, wire) {
  sizes <- vapply(layers, function(one) length(one$name), 0L)
  numbers <- Map(seq.int, cumsum(sizes) - sizes + 1L, length.out = sizes)
  links <- lapply(joined(wire(numbers)), as.integer)
  c(joined(layers), links, list(weight = numeric(length(links$source))))
}

chain <- function(numbers) Map(full_links, numbers[-length(numbers)], numbers[-1])

no_links <- function(numbers) list(list(source = integer(), target = integer()))

named_units <- function(prefix, matrix, by_name) {
  named <- by_name && !is.null(colnames(matrix))
  paste0(prefix, if (named) colnames(matrix) else seq_len(ncol(matrix)))
}

layered_net <- function(x, y, size, hidden, output, by_name = FALSE, wire = chain) {
  size <- as_counts(size, "size")
  inner <- lapply(seq_along(size), function(i) {
    layer(paste0("Hidden_", i + 1, "_", seq_len(size[i])), "hidden", hidden, seq_len(size[i]),
          2 * i)
  })
  inputs <- layer(named_units("Input_", x, by_name), "input", "Act_Identity", seq_len(ncol(x)), 0)
  outputs <- layer(named_units("Output_", y, by_name), "output", output, seq_len(ncol(y)),
                   2 * length(size) + 2)
  net_of(c(list(inputs), inner, list(outputs)), wire)
}

# The layers `copied` have context units, which the layers `fed` read.
recurrent_net <- function(sizes, output, copied, fed, is_numbered) {
  last <- length(sizes)
  column <- function(prefix, depth, role, activation, ...) {
    count <- sizes[depth]
    layer(paste0(prefix, seq_len(count)), role, activation, ...)
  }
  forward <- lapply(seq_len(last), function(depth) {
    x <- 6 * depth - 5 - (depth == last && !is_numbered)
    y <- seq_len(sizes[depth])
    if (depth == 1) return(column("inp", depth, "input", "Act_Identity", x, y))
    if (depth == last) return(column("out", depth, "output", output, x, y))
    column(paste0("hid", if (last > 3) depth - 1), depth, "hidden", "Act_Logistic", x, y)
  })
  contexts <- lapply(seq_along(copied), function(i) {
    prefix <- paste0("con", if (length(copied) > 1) i)
    y <- max(sizes) + is_numbered + seq_len(sizes[copied[i]])
    column(prefix, copied[i], "hidden", "Act_Identity", 6 * fed[i] - 8, y, frozen = TRUE)
  })
  net_of(c(forward, contexts), function(numbers) {
    own <- numbers[-seq_len(last)]
    copy <- function(from, to) list(source = c(from, to), target = c(to, to))
    copies <- Map(copy, numbers[copied], own)
    c(chain(numbers[seq_len(last)]), Map(full_links, own, numbers[fed]), copies)
  })
}

grid_layer <- function(width, height, role, activation, left) {
  layer(character(width * height), role, activation, left + seq_len(width),
        rep(seq_len(height), each = width))
}

# The weights are Kohonen_Weights_v3.2's: uniform, and then of length 1 for each unit.
map_net <- function(n_inputs, width, height, limits) {
  inputs <- grid_layer(1, n_inputs, "input", "Act_Identity", 0)
  net <- net_of(list(inputs, grid_layer(width, height, "hidden", "Act_Euclid", 4)), chain)
  draws <- limits[2] + (limits[1] - limits[2]) * stats::runif(length(net$weight))
  draws <- matrix(draws, n_inputs)[n_inputs:1, , drop = FALSE]
  lengths <- sqrt(colSums(draws^2))
  net$weight <- c(draws / rep(ifelse(lengths > 0, lengths, 1), each = n_inputs))
  net
}

# Each memory unit reads its own input with a weight of 1, and all other memory units.
memory_net <- function(width, height) {
  layers <- list(grid_layer(width, height, "input", "Act_RM", 0),
                 grid_layer(width, height, "hidden", "Act_RM", width + 4))
  net <- net_of(layers, function(numbers) {
    inner <- full_links(numbers[[2]], numbers[[2]])
    list(list(source = numbers[[1]], target = numbers[[2]]),
         lapply(inner, `[`, inner$source != inner$target))
  })
  net$weight[seq_len(width * height)] <- 1
  net
}

art_net <- function(family, sizes) list(family = family, art = as.integer(sizes))
