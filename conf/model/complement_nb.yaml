_target_: sentilab.models.naive_bayes.ComplementNB
alpha: 1.0
class_weight: null
rank_by: weight
