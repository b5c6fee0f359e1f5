_target_: sentilab.features.splitters.whitespace
