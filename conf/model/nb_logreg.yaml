# Logistic regression on NBSVM's features, so it gives probabilities.
_target_: sentilab.models.margins.NBLogReg
C: 1.0
class_weight: null
fit_intercept: true
tol: null
max_iter: 1000
alpha: 1.0
beta: 1.0
unit_rows: false
