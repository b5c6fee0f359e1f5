# @package model
# Chosen for you when model._target_ is given alone, so that no other model lends its options.
_target_: ???
input: features
