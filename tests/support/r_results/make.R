# Simulates each table here, and records R's results for it in the JSON file of the same name.
# Run in this folder: Rscript make.R. The packages are in versions.json, and all are on conda-forge.
set.seed(13)

save_table <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE, na = "", quote = FALSE)
save_results <- function(results, name) {
  jsonlite::write_json(results, paste0(name, ".json"), auto_unbox = TRUE, digits = I(12), na = "null")
}
plain <- function(values) unname(unclass(values)[, ])

lavaan_results <- function(model, table, missing = "listwise") {
  fitted <- lavaan::sem(model, table, fixed.x = FALSE, missing = missing)
  stopifnot(lavaan::lavInspect(fitted, "converged"), lavaan::lavInspect(fitted, "post.check"))
  rows <- lavaan::parameterEstimates(fitted)[c("lhs", "op", "rhs", "est", "se")]
  rows[c("std_all", "std_all_se")] <- lavaan::standardizedSolution(fitted)[c("est.std", "se")]
  measures <- c(
    "chisq", "df", "baseline.chisq", "baseline.df", "logl", "aic", "bic",
    "cfi", "tli", "rmsea", "rmsea.ci.lower", "rmsea.ci.upper", "srmr"
  )
  list(
    model = model, n = lavaan::lavInspect(fitted, "nobs"), parameters = as.data.frame(rows),
    fit = as.list(unclass(lavaan::fitMeasures(fitted, measures)))
  )
}

efa_results <- function(table, factors) {
  fitted <- factanal(table, factors, rotation = "none", control = list(opt = list(factr = 10)))
  signs <- function(loadings) diag(apply(loadings, 2, function(each) sign(each[which.max(abs(each))])))
  unrotated <- plain(fitted$loadings) %*% signs(fitted$loadings)
  upright <- function(loadings, phi) {
    list(loadings = plain(loadings) %*% signs(loadings), phi = signs(loadings) %*% phi %*% signs(loadings))
  }
  oblimin <- function(kaiser) {
    with(GPArotation::oblimin(unrotated, normalize = kaiser, eps = 1e-7, maxit = 1e5), upright(loadings, Phi))
  }
  list(
    n = nrow(table), factors = factors, uniquenesses = unname(fitted$uniquenesses), unrotated = unrotated,
    chisq_bartlett = unname(fitted$STATISTIC), df = fitted$dof, eigenvalues = eigen(cor(table))$values,
    oblimin = oblimin(FALSE), oblimin_kaiser = oblimin(TRUE),
    promax_stats = with(promax(unrotated), upright(loadings, solve(crossprod(rotmat))))
  )
}

em_results <- function(table) {
  prepared <- norm::prelim.norm(as.matrix(table))
  found <- norm::getparam.norm(prepared, norm::em.norm(prepared, showits = FALSE, criterion = 1e-12, maxits = 1e5))
  list(mean = unname(found$mu), cov_ml = unname(found$sigma))
}

# Data augmentation under norm's noninformative prior.
posterior_results <- function(table, draws = 20000) {
  prepared <- norm::prelim.norm(as.matrix(table))
  theta <- norm::em.norm(prepared, showits = FALSE)
  norm::rngseed(13)
  drawn <- lapply(seq_len(draws), function(draw) {
    theta <<- norm::da.norm(prepared, theta, steps = 2)
    norm::getparam.norm(prepared, theta)
  })
  means <- unname(sapply(drawn, `[[`, "mu"))
  covariances <- unname(simplify2array(lapply(drawn, `[[`, "sigma")))
  list(
    mean_mean = rowMeans(means), mean_sd = apply(means, 1, sd),
    cov_mean = apply(covariances, 1:2, mean), cov_sd = apply(covariances, 1:2, sd)
  )
}

rubin_results <- function(copies, formula) {
  fits <- lapply(copies, function(copy) lm(as.formula(formula), copy))
  pooled <- mice::pool(fits)
  shown <- summary(pooled, conf.int = TRUE)
  list(
    estimates = unname(t(sapply(fits, coef))), variances = unname(t(sapply(fits, function(fit) diag(vcov(fit))))),
    pooled = data.frame(
      pooled$pooled[c("estimate", "dfcom", "df", "fmi")],
      se = shown$std.error, p_value = shown$p.value, ci_low = shown[["2.5 %"]], ci_high = shown[["97.5 %"]]
    )
  )
}

# lavaan on each completed copy, and then mice on each parameter.
pooled_model_results <- function(copies, model) {
  each <- lapply(copies, function(copy) lavaan_results(model, copy)$parameters)
  pool_row <- function(row, estimate, se) {
    column <- function(name) sapply(each, function(rows) rows[row, name])
    mice::pool.scalar(column(estimate), column(se)^2, n = nrow(copies[[1]]), k = nrow(each[[1]]))
  }
  rows <- lapply(seq_len(nrow(each[[1]])), function(row) {
    raw <- pool_row(row, "est", "se")
    standard <- pool_row(row, "std_all", "std_all_se")
    data.frame(
      each[[1]][row, c("lhs", "op", "rhs")],
      est = raw$qbar, se = sqrt(raw$t), df = raw$df, fmi = raw$fmi, std_all = standard$qbar, std_se = sqrt(standard$t)
    )
  })
  list(model = model, parameters = do.call(rbind, c(rows, make.row.names = FALSE)))
}

# irr weights a unit's pairs as Krippendorff does only if some cell is empty, so it gets a unit that nobody rated.
alphas <- function(ratings) {
  levels <- c("nominal", "ordinal", "interval", "ratio")
  sapply(levels, function(level) irr::kripp.alpha(cbind(t(ratings), NA), level)$value, simplify = FALSE)
}

# Three factors. One cross-loading is left out of the models, so that their fit is not perfect.
n <- 200
f <- rnorm(n)
g <- 0.3 * f + rnorm(n, sd = 0.9)
h <- 0.25 * f - 0.2 * g + rnorm(n, sd = 0.9)
noisy <- function(value) value + rnorm(length(value), sd = 0.7)
three_factors <- round(data.frame(
  f1 = 4 + noisy(f), f2 = 5 + 1.5 * noisy(0.8 * f), f3 = 3 + 0.6 * noisy(f + 0.4 * g),
  g1 = 4 + noisy(g), g2 = 2 + 0.8 * noisy(-g), g3 = 6 + 1.3 * noisy(0.9 * g),
  h1 = 5 + noisy(h), h2 = 3 + 1.2 * noisy(0.8 * h), h3 = 4 + 0.9 * noisy(h)
), 2)
cfa <- "F =~ f1 + f2 + f3\nG =~ g1 + g2 + g3\nH =~ h1 + h2 + h3"
save_table(three_factors, "three_factors")
save_results(list(
  cfa = lavaan_results(cfa, three_factors),
  sem = lavaan_results(paste(cfa, "G ~ F", "H ~ F + G", "f3 ~~ g1", sep = "\n"), three_factors),
  efa = efa_results(three_factors, 3)
), "three_factors")

# The gaps in y depend on a, so the complete rows alone would give other answers.
n <- 120
a <- rnorm(n)
b <- noisy(0.5 * a)
with_gaps <- round(data.frame(a = 10 + 2 * a, b = 50 + 12 * b, c = 3 + noisy(-0.4 * b), y = 5 + noisy(0.6 * a + 0.5 * b)), 2)
with_gaps$y[runif(n) < plogis(a - 1.2)] <- NA
with_gaps$b[runif(n) < 0.12] <- NA
with_gaps$c[runif(n) < 0.08] <- NA
copies <- lapply(mice::complete(mice::mice(with_gaps, m = 5, method = "norm", printFlag = FALSE), "all"), round, 2)
save_table(with_gaps, "with_gaps")
save_table(do.call(rbind, copies), "with_gaps_imputed")
save_results(list(
  fiml_regression = lavaan_results("y ~ a + b + c", with_gaps, missing = "ml"),
  fiml_factor = lavaan_results("F =~ a + b + c + y", with_gaps, missing = "ml"),
  em = em_results(with_gaps), posterior = posterior_results(with_gaps),
  rubin = rubin_results(copies, "y ~ a + b + c"), pooled_model = pooled_model_results(copies, "b ~ a\ny ~ a + b\nc ~ b\ny ~~ c")
), "with_gaps")

# Ratings from 1 to 7, by raters who differ in leniency.
rate <- function(images, raters) {
  values <- 4 + outer(rnorm(images, sd = 1.2), rnorm(raters, sd = 0.7), "+") + rnorm(images * raters)
  matrix(pmin(pmax(round(values), 1), 7), images, dimnames = list(NULL, paste0("rater", seq_len(raters))))
}
crossed <- rate(15, 5)
icc <- psych::ICC(crossed, lmer = FALSE)$results
names(icc) <- c("type", "icc", "F", "df1", "df2", "p", "ci_low", "ci_high")
save_table(data.frame(image = seq_len(nrow(crossed)), crossed), "crossed_ratings")
save_results(list(icc = data.frame(icc, row.names = NULL), alpha = alphas(crossed)), "crossed_ratings")

sparse <- rate(25, 6)
sparse[runif(length(sparse)) < 0.4] <- NA
save_table(data.frame(image = seq_len(nrow(sparse)), sparse), "sparse_ratings")
save_results(list(alpha = alphas(sparse)), "sparse_ratings")

# Rankings of 3 of 6 items. PlackettLuce is in neither Debian nor conda-forge, so this fits the same
# likelihood with survival: a Cox model with a stratum for each ranking, in which the place is the time.
items <- LETTERS[1:6]
log_worth <- setNames(seq(1, -1, length.out = 6), items)
ranked <- t(replicate(150, {
  shown <- sample(items, 3)
  sample(shown, prob = exp(log_worth[shown]))
}))
colnames(ranked) <- c("first", "second", "third")
long <- data.frame(trial = c(row(ranked)), place = c(col(ranked)), item = factor(c(ranked), items))
strata <- survival::strata
cox <- survival::coxph(survival::Surv(place) ~ item + strata(trial), long, eps = 1e-11)
centring <- (diag(6) - 1 / 6)[, -1]
counts <- plain(table(long$item, long$place))
save_table(data.frame(trial = seq_len(nrow(ranked)), ranked), "ranked_triples")
save_results(list(plackett_luce = list(
  items = items, log_worth_centered = c(centring %*% coef(cox)),
  se_centered = sqrt(diag(centring %*% vcov(cox) %*% t(centring))), logl = cox$loglik[2],
  rank_counts = counts, rank_ratios = counts / rowSums(counts)
)), "ranked_triples")

packages <- c("base", "lavaan", "GPArotation", "norm", "mice", "psych", "irr", "survival", "jsonlite")
save_results(sapply(packages, function(name) format(packageVersion(name)), simplify = FALSE), "versions")
