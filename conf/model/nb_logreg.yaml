# Logistic regression on presence flags, weighted by IDF and by the root of Naive Bayes' ratio.
# Rows have unit length, so one C suits short and long texts alike.
_target_: sentilab.models.nbsvm.NBLogReg
C: 30.0
class_weight: balanced
fit_intercept: true
tol: null
max_iter: 10000
alpha: 1.0
ratio_power: 0.5
use_idf: true
unit_rows: true
