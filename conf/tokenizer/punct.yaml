# Each punctuation mark is a token; the rest splits at white space.
_target_: sentilab.features.splitters.punct
