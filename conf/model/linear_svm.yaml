_target_: sentilab.models.linear.LinearSVM
C: 1.0
class_weight: null
fit_intercept: true
tol: null
max_iter: 10000
penalty: l2
loss: squared_hinge
