_target_: sentilab.models.linear.LogReg
C: 1.0
class_weight: null
fit_intercept: true
tol: null
max_iter: 10000
l1_ratio: 0
