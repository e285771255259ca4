# Prints the best time of one method and then its answer.
# usage: Rscript r.R MATRIX METHOD K SLOW_SECONDS RUNS
suppressMessages(library(Matrix))
args <- commandArgs(trailingOnly = TRUE)
k <- as.integer(args[3])

input <- file(args[1], "rb")
shape <- readBin(input, "integer", 3)
x <- new("dgCMatrix", Dim = shape[1:2], p = readBin(input, "integer", shape[2] + 1),
         i = readBin(input, "integer", shape[3]), x = readBin(input, "double", shape[3]))
close(input)

# Both SVDs get the tolerance of lowrank's auto solver.
fit <- switch(args[2],
  irlba = function() irlba::irlba(x, k, tol = 1e-3),
  rspectra = function() RSpectra::svds(x, k, opts = list(tol = 1e-3)),
  rcppml = function() RcppML::nmf(x, k, seed = 1, verbose = FALSE))

best <- Inf
for (run in seq_len(as.integer(args[5]))) {
  set.seed(1)
  best <- min(best, system.time(result <- fit())[["elapsed"]])
  if (best > as.numeric(args[4])) break
}
answer <- result$d
if (args[2] == "rcppml") { # the Frobenius norm of x - w·diag(d)·h
  w <- result$w %*% diag(result$d)
  answer <- sqrt(sum(x@x^2) - 2 * sum(crossprod(w, x) * result$h) + sum(crossprod(w) * tcrossprod(result$h)))
}
cat(sprintf("%.17g", c(best, answer)), "\n")
