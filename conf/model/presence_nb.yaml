# For replaying one study only: it fails on unbalanced classes.
_target_: sentilab.models.naive_bayes.PresenceNB
alpha: 1.0
fit_prior: true
class_weight: null
rank_by: weight
