_target_: sentilab.models.naive_bayes.BernoulliNB
alpha: 1.0
fit_prior: true
class_weight: null
rank_by: weight
