# @package _global_
# The `hybrid` recipe: `strong`, and linear models on an encoder's vectors. `vectorizer.encoder` names the encoder.
defaults:
  - strong
  - /vectorizer/embeddings@vectorizer
  - _self_

views:
  encoder: {}

model:
  members:
    encoder:
      - {_target_: sentilab.models.dense.JointLogReg}
      - {_target_: sentilab.models.dense.Discriminant}
      - {_target_: sentilab.models.dense.RankRidge}
