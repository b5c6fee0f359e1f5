_target_: hydra_plugins.sentilab_sweeps.PlannedSweeper
params: null
