# The default: a term-weighted SVM, class centroids and Naive Bayes, weighed and calibrated within the training rows.
_target_: sentilab.models.blend.Blend
C: 0.7
alpha: 0.5
class_weight: null
decide: true
