# Simulates the two tables and records what lavaan makes of each model. Run in this folder: Rscript make.R
library(lavaan)
set.seed(12)
n <- 160
f <- rnorm(n)
g <- 0.5 * f + rnorm(n, sd = 0.8)
noisy <- function(value) value + rnorm(n, sd = 0.7)
x <- noisy(f)
# The scales differ, so that an equality imposed on standardised attributes would give other numbers.
complete <- round(data.frame(
  a1 = 4 + noisy(f), a2 = 5 + 1.6 * noisy(f), a3 = 3.5 + 0.7 * noisy(f), a4 = 50 + 14 * noisy(f),
  b1 = 4.2 + noisy(g), b2 = 5 + 1.3 * noisy(g), b3 = 2 + 0.8 * noisy(-g),
  x = 3 + 2 * x, y = 1 + noisy(0.4 * g + 0.3 * x)
), 2)
gaps <- complete
gaps[matrix(runif(n * ncol(gaps)) < 0.12, n)] <- NA
gaps$a2[!is.na(gaps$a1) & gaps$a1 > 5] <- NA
write.csv(complete, "complete.csv", row.names = FALSE, na = "")
write.csv(gaps, "gaps.csv", row.names = FALSE, na = "")

models <- c(
  mediation = "b1 ~ a*x; y ~ b*b1 + c*x; ab := a*b; total := c + ab; share := ab/total",
  latent_mediation = "F =~ a1 + a2 + a4; G =~ b1 + b2 + b3; G ~ a*F; y ~ b*G + c*F; ab := a*b",
  functions = "F =~ a1 + lambda*b1 + l.3*b3; b1 ~~ v*b1; p := -l.3^2 + sqrt(v); q := l.3/exp(lambda) - log(2*v)",
  shared_label = "F =~ a1 + l*a2 + l*a3 + a4; twice := 2*l",
  shared_with_first = "F =~ l*a1 + l*a2 + a3 + a4",
  freed_and_shared = "F =~ NA*a1 + l*a1 + l*a2 + l*a3; F ~~ 1*F",
  far_scales = "F =~ a1 + l*a2 + a3 + l*a4",
  across_factors = "F =~ a1 + l*a2 + a3; G =~ b1 + l*b2 + b3; F ~~ v*F; G ~~ v*G",
  equal_variances = "F =~ a1 + a2 + a3; a1 ~~ v*a1; a2 ~~ v*a2; a3 ~~ v*a3",
  equality = "y ~ p*x + q*b1 + r*a3; p == q",
  linear = "y ~ p*x + q*b1 + r*a3; q == 2*p; p + r == 0.3",
  through_definition = "y ~ p*x + q*b1; gap := p - q; gap == 0.1",
  effects_coding = "F =~ NA*a1 + l1*a1 + l2*a2 + l3*a3 + l4*a4; l1 == 4 - l2 - l3 - l4",
  equal = 'F =~ a1 + a2 + equal("F=~a2")*a3 + a4',
  quoted_labels = 'F =~ a1 + label("l")*a2 + "l"*a3 + start(10)*a4',
  started_marker = "F =~ start(2)*a1 + 0.5?a2 + a3 + a4",
  fixed_values = "F =~ a1 + (3/2)*a2 + a3 + 14*a4; a3 ~~ 0.3*a3",
  several_outcomes = "y + b1 ~ s*x + a1",
  intercept = "F =~ a1 + a2 + a3 + a4; a1 ~ 1",
  regression_intercept = "y ~ i*1 + s*x + b1; at_five := i + 5*s",
  through_origin = "y ~ 0*1 + x + b1",
  no_intercept = "y ~ 0 + x",
  fixed_intercept = "F =~ a1 + a2 + a3 + a4; a2 ~ 4.8*1",
  equal_intercepts = "F =~ a1 + a2 + a3; G =~ b1 + b2 + b3; a1 ~ i*1; b1 ~ i*1; a2 + b2 ~ j*1",
  factor_means = "F =~ a1 + l*a2 + a3; G =~ b1 + l*b2 + b3; a1 + b1 ~ 0*1; a2 + b2 ~ j*1; F ~ m*1; G ~ k*1; rise := k - m",
  factor_intercept = "F =~ a1 + a2 + a3; F ~ 1 + x; y ~ F; a1 + a2 ~ 0*1",
  predictor_mean = "y ~ x + b1; x ~ 3*1",
  only_an_intercept = "y ~ x; a1 ~ 1"
)
measures <- c("chisq", "df", "baseline.chisq", "baseline.df", "cfi", "tli", "rmsea", "srmr", "logl", "aic", "bic")
fit <- function(model, table) {
  sem(model, table, fixed.x = FALSE, missing = if (anyNA(table)) "ml" else "listwise")
}
estimates <- list()
indices <- list()
for (data in c("complete", "gaps")) {
  for (case in names(models)) {
    fitted <- fit(models[[case]], get(data))
    stopifnot(lavInspect(fitted, "converged"))
    standard <- standardizedSolution(fitted)[c("lhs", "op", "rhs", "est.std", "se")]
    names(standard)[4:5] <- c("std_all", "std_se")
    rows <- merge(parameterEstimates(fitted)[c("lhs", "op", "rhs", "est", "se")], standard, sort = FALSE)
    rows[4:7] <- signif(zapsmall(as.matrix(rows[4:7]), 12), 7)
    estimates[[length(estimates) + 1]] <- cbind(data, case, rows)
    found <- as.list(signif(unclass(fitMeasures(fitted, measures)), 9))
    indices[[length(indices) + 1]] <- data.frame(data, case, model = models[[case]], found)
  }
}
write.csv(do.call(rbind, estimates), "estimates.csv", row.names = FALSE, quote = FALSE)
write.csv(cbind(do.call(rbind, indices), lavaan = format(packageVersion("lavaan"))), "fits.csv", row.names = FALSE)
